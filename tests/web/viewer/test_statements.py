"""What the viewer and the report say of unfinished runs, labels, disagreement and figures."""

import shlex
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import PIL.Image
import pytest
from playwright.sync_api import expect

import snellen
from snellen.analysis.labelling import label_order
from snellen.store.labels import add_label, read_labels
from snellen.web.viewer.app import viewer_app
from tests.support.boxes import finder, hunt
from tests.support.commands import colour_quiz, invoke, number_in, right_letter, spawn, write_rows
from tests.support.judging import item_in, open_quiz, spec
from tests.support.openai_server import HANG, Fault, OpenAIServer


@pytest.fixture
def cli(capsys, store):
    return lambda *arguments: invoke(capsys, *arguments, "--store", store)


@pytest.fixture
def open_report(page, store, tmp_path):
    def opened(*runs):
        snellen.report(*runs, output=tmp_path / "report.html", store=store)
        page.goto((tmp_path / "report.html").as_uri())

    return opened


def test_a_judged_run_shows_its_failures_and_progress_live_and_once_killed(
    page, origin, cli, store, tmp_path
):
    replies = {1: Fault(400, "Bad picture."), 4: HANG}
    verdicts = {2: Fault(400, "No verdict."), 3: HANG}

    def respond(body):
        if body["model"] == "judge":
            return verdicts.get(item_in(body), "Score: 1")
        return replies.get(item_in(body), "a town")

    card = page.locator(".picked")
    with OpenAIServer(respond) as server:
        models = ("-m", spec(server, "m"), "--judge", spec(server, "judge"), "--concurrency", 5)
        with spawn("run", open_quiz(tmp_path, 5), *models, "--store", store) as process:
            try:
                page.goto(origin)
                page.click("a.model", timeout=120_000)
                expect(card.locator(".chip")).to_have_text(["1 answered", "2 failed", "2 pending"])
                expect(card.locator(".state")).to_have_text("Incomplete · Running, 4 of 5 asked")
                assert "It is still running. 1 pending item has a reply" in cli("show").out
                assert cli("show", "--json").run["running"]
            finally:
                process.kill()
    expect(card.locator(".state")).to_have_text("Incomplete · Stopped, 4 of 5 asked")
    expect(card.locator(".notice")).to_contain_text("interrupted or killed")
    shown = cli("show").out
    assert "1 answered, 2 failed, 2 pending" in shown
    assert "It has stopped" in shown
    page.get_by_role("link", name="[1] Where?").click()
    expect(page.locator(".reply .error")).to_contain_text("Bad picture")


def half(answer, gold):
    return 0.5


@pytest.mark.parametrize("options", [{"scorer": half}, {"tools": "zoom"}], ids=["scorer", "tool"])
def test_a_run_that_the_calls_alone_cant_rebuild_shows_progress(
    page, origin, run, tmp_path, options
):
    end = threading.Event()

    def held(prompt, images):
        assert number_in(prompt) < 2 or end.wait(120)
        return right_letter(prompt)

    with ThreadPoolExecutor() as pool:
        try:
            going = pool.submit(run, colour_quiz(tmp_path, 3), held, **options)
            page.goto(origin)
            expect(page.locator("tr", has_text="2 answered").first).to_contain_text("Running")
        finally:
            end.set()
        assert going.result().complete


def test_a_killed_runs_own_scorer_is_not_run_to_show_it(cli, store, tmp_path):
    (tmp_path / "mine.py").write_text("def half(answer, gold): return 0.5")
    scorer = ("--scorer", f"py:{tmp_path}/mine.py:half")
    saved = {}

    def respond(body):
        saved.update(saved or {path: path.read_bytes() for path in store.glob("runs/*")})
        return Fault(400) if item_in(body) == 1 else "a town"

    with OpenAIServer(respond) as server:
        cli("run", open_quiz(tmp_path, 3), "-m", spec(server, "m"), *scorer)
    for path, content in saved.items():
        path.write_bytes(content)
    (tmp_path / "mine.py").write_text("raise SystemExit")
    shown = cli("show").out
    assert "1 failed, 2 pending" in shown
    assert "2 pending items have a reply, but no score yet" in shown


@pytest.fixture
def changing(tmp_path, run):
    """Makes runs of three open questions. Only the reply to the first differs between calls."""
    data, turn = open_quiz(tmp_path, 3), count()

    def model(prompt, images):
        return f"reply {next(turn)}" if "[0]" in prompt else "a town"

    (tmp_path / "judge.py").write_text("def judge(prompt, images): return 'Score: 1'")
    judge = f"py:{tmp_path}/judge.py:judge,id=j"
    return lambda judged=True, **more: run(
        data, model, id="m", judge=judge if judged else None, **more
    )


def test_a_label_belongs_to_its_reply_and_a_flag_leaves_it_alone(page, origin, changing, cli):
    plain, judged = changing(judged=False), changing()
    page.goto(f"{origin}/?label={judged.id}")
    for done in range(3):
        expect(page.get_by_role("status")).to_have_text(f"{done} of 3 labelled")
        page.keyboard.press("1")
    expect(page.get_by_text("Every reply has a label")).to_be_visible()
    page.goto(f"{origin}/?runs={plain.id}&item=q1")
    page.click("#flag")
    expect(page.locator("#flag")).to_have_attribute("aria-pressed", "true")
    checked = cli("check-judge", judged.id, "--json").json
    assert (checked["person"]["items"], checked["flagged"]) == (3, ["q1"])
    assert "flagged as wrong: 1 (q1)" in cli("check-judge", judged.id).out

    assert changing(fresh=True).id == judged.id
    checked = cli("check-judge", judged.id, "--json")
    assert checked.json["person"]["items"] == 2
    assert "1 label left out, since the reply has changed" in checked.err
    page.goto(f"{origin}/?label={judged.id}")
    expect(page.get_by_role("status")).to_have_text("2 of 3 labelled")
    expect(page.locator(".question")).to_have_text("[0] Where?")
    page.goto(f"{origin}/?label={plain.id}")  # It still has the labelled replies.
    expect(page.get_by_role("status")).to_have_text("3 of 3 labelled")


def test_labels_without_a_hash_hold_for_the_replies_of_their_time(changing, cli, store):
    plain, judged = changing(judged=False), changing()
    for item in ("q0", "q1", "q2"):
        add_label(store, judged.id, item, 1.0, False)
    add_label(store, plain.id, "q1", None, True)
    add_label(store, plain.id, "q1", None, False)
    assert b"reply" not in b"".join(path.read_bytes() for path in store.glob("labels/*/*"))
    assert cli("check-judge", judged.id, "--json").json["person"]["items"] == 3
    changing(fresh=True)
    assert cli("check-judge", judged.id, "--json").json["person"]["items"] == 2


def test_zero_labels_after_a_click_on_the_picture_and_the_command_works(
    page, serve, run, store, tmp_path, capsys
):
    PIL.Image.new("RGB", (64, 64)).save(tmp_path / "a.png")
    rows = [{"image": "a.png", "question": f"Thing {n}?", "answer": "a kite"} for n in range(2)]
    data = write_rows(tmp_path / "a.jsonl", rows)
    made = run(data, lambda p, i: "It flies.", judge=lambda p, i: "Score: 1")
    moved = shutil.move(store, tmp_path / "my store")
    page.goto(f"{serve(viewer_app(moved))}/?label={made.id}")
    page.click(".zoom-frame")
    page.keyboard.press("0")
    expect(page.get_by_role("status")).to_have_text("1 of 2 labelled")
    assert read_labels(moved, made.id)[label_order(made)[0].case.item.id].label == 0
    _, *command = shlex.split(page.locator("code").inner_text())
    assert invoke(capsys, *command, "--json").json["person"]["items"] == 1


def test_both_pages_count_the_same_disagreements(page, origin, run, open_report, tmp_path):
    def flaky(prompt, images):
        assert number_in(prompt) != 0
        return {1: "A", 2: "A"}.get(number_in(prompt), "D")

    data = colour_quiz(tmp_path, 4)
    ids = [run(data, flaky).id, run(data, lambda p, i: "AADD"[number_in(p)]).id]
    page.goto(f"{origin}/?runs={','.join(ids)}&disagree=1")
    expect(page.locator("tr.link")).to_contain_text(["q2"])
    expect(page.get_by_role("status")).to_have_text("1 of 4 items")
    open_report()
    page.get_by_label("Outcome").select_option("models disagree")
    expect(page.locator(".tile > .clip")).to_have_text(["q2"])


def test_runs_with_other_seeds_neither_disagree_nor_share_a_flag(page, origin, run, store):
    ids = [run("eyechart", lambda p, i, n=n: "AB"[n], limit=2, seed=n).id for n in (0, 1)]
    page.goto(f"{origin}/?runs={','.join(ids)}")
    expect(page.get_by_text("to another question")).to_have_count(2)
    page.get_by_role("button", name="Runs disagree").click()
    expect(page.get_by_role("status")).to_have_text("0 of 2 items")
    page.goto(f"{origin}/?runs={','.join(ids)}&item=0")
    page.click("#flag")
    expect(page.locator("#flag")).to_have_attribute("aria-pressed", "true")
    assert [len(read_labels(store, each)) for each in ids] == [1, 0]


def test_a_figure_stands_beside_its_own_count(page, origin, run, open_report, tmp_path):
    made = run(hunt(tmp_path, count=3), finder)
    page.goto(f"{origin}/?runs={made.id}")
    expect(page.locator(".picked")).to_contain_text("giou · 3 items")
    expect(page.locator(".metrics tr", has_text="said_absent")).to_contain_text("100.0")
    open_report()
    expect(page.locator("#leaderboard > header")).to_contain_text("3 items · protocol")


def inside(inner, outer):
    return all(
        outer[start] - 0.5 <= inner[start] <= outer[start] + outer[size] - inner[size] + 0.5
        for start, size in (("x", "width"), ("y", "height"))
    )


def test_on_a_phone_figures_are_whole_and_a_saved_one_stands_alone(
    page, run, open_report, tmp_path
):
    rows = [{"question": f"{n}?", "answer": "yes", "topic": f"t{n % 20}"} for n in range(240)]
    data = write_rows(tmp_path / "many.jsonl", rows)
    run(data, lambda p, i: "Hm." if p.startswith("7?") else "yes", name="shy")
    run(data, lambda p, i: "no", name="other")
    run("eyechart", lambda p, i: "A", limit=8, name="looker")
    run(colour_quiz(tmp_path, 4), lambda p, i: "A", name="looker")
    page.set_viewport_size({"width": 390, "height": 800})
    open_report()
    figures = page.locator("figure.chart").all()
    assert len(figures) >= 6
    for figure in figures:
        assert inside(figure.locator("svg:visible").bounding_box(), figure.bounding_box())
        assert figure.locator("svg:visible").get_attribute("width") == "432pt"
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    shares = page.locator("[data-name=many-statuses] text", has_text="%").all_text_contents()
    assert sorted(share for share in shares if share[0].isdigit()) == ["100%", "99.6%"]

    for name in ("eyechart-position-grid-looker", "quiz-scores-by-half"):
        expect(page.locator(f"[data-name={name}] svg").first).to_contain_text("looker")
    with page.expect_download() as started:
        page.locator("[data-name=many-scores]").get_by_role("button", name="PNG").click()
    with PIL.Image.open(started.value.path()) as saved:
        assert saved.info["dpi"] == pytest.approx((300, 300), abs=0.01)
        saved.verify()


def test_a_polygon_and_tags_at_the_pictures_edge_are_whole(page, origin, run, tmp_path):
    PIL.Image.new("RGB", (400, 400), "grey").save(tmp_path / "a.png")
    row = {"id": "k", "image": "a.png", "object": "kite", "box": [[0, 0], [200, 0], [0, 100]]}
    made = run(write_rows(tmp_path / "a.jsonl", [row]), lambda p, i: "[0.99, 0.99]", kind="point")
    page.goto(f"{origin}/?runs={made.id}&item=k")
    expect(page.locator(".zoom img")).to_have_js_property("naturalWidth", 400)
    expect(page.locator("polygon")).to_have_attribute("points", "0 0 0.5 0 0 0.25")
    expect(page.locator(".box-label")).to_have_text(["gold", "1"])
    for label in page.locator(".box-label").all():
        assert inside(label.bounding_box(), page.locator(".zoom-frame").bounding_box())


def test_a_transcripts_differences_and_a_sets_options_are_marked(page, origin, run, tmp_path):
    rows = [{"id": "t", "question": "Read it.", "answer": "the lazy dog"}]
    made = run(
        write_rows(tmp_path / "t.jsonl", rows), lambda p, i: "the hazy dog", kind="transcript"
    )
    page.goto(f"{origin}/?runs={made.id}&item=t")
    expect(page.locator(".diff del, .diff ins")).to_have_text(["lazy", "hazy"])
    rows = [{"id": "s", "question": "Which?", "options": ["cat", "cow", "dog"], "answer": "A,C"}]
    made = run(write_rows(tmp_path / "s.jsonl", rows), lambda p, i: "A, B", kind="set")
    page.goto(f"{origin}/?runs={made.id}&item=s")
    expect(page.locator(".options .gold .text")).to_have_text(["cat", "dog"])
    expect(page.locator(".options li:has(.mark) .text")).to_have_text(["cat", "cow"])


def test_an_output_replaces_only_a_file_of_its_own_sort(run, cli, tmp_path):
    data = open_quiz(tmp_path, 1)
    run(data, lambda p, i: "a town")
    table = tmp_path / "data.csv"
    table.write_text("id,answer\n")
    for command, path in (("report", table), ("export", data)):
        before, outcome = path.read_bytes(), cli(command, "-o", path)
        assert (outcome.status, path.read_bytes()) == (2, before)
        assert str(path) in outcome.err
    (tmp_path / "index.html").write_text("<p>A page of mine.")
    assert "replacing" in cli("report", "-o", tmp_path / "index.html").err
    assert "replacing" not in cli("report", "-o", tmp_path / "index.html").err
