import json
import threading
from concurrent.futures import ThreadPoolExecutor

import PIL.Image
import pytest
from playwright.sync_api import expect

from snellen.analysis.labelling import label_order
from snellen.store.labels import read_labels
from snellen.store.reflections import Reflection, write_reflections
from tests.support.commands import colour_quiz, invoke, number_in, right_letter, write_rows

MARKUP = "<img src=x onerror=alert(1)><b>bold"


def test_filters_live_in_the_url_and_back_undoes_them(page, origin, quiz):
    found = page.get_by_role("status")
    page.goto(origin)
    for run_id in (quiz.even, quiz.early):
        page.check(f"#pick-{run_id}")
    page.get_by_role("link", name="View 2 runs").click()
    expect(found).to_have_text("8 items")
    page.get_by_role("button", name="Runs disagree").click()
    expect(found).to_have_text("5 of 8 items")
    page.get_by_label("half", exact=True).select_option("half=second")
    expect(found).to_have_text("3 of 8 items")
    page.locator("#search").press_sequentially("i'm sorry", delay=60)
    expect(found).to_have_text("1 of 8 items")
    expect(page.locator("#search")).to_be_focused()

    page.reload()
    expect(page.locator("#search")).to_have_value("i'm sorry")
    page.get_by_role("link", name="[7] Which colour?").click()
    expect(page.locator(".reply .chip[data-kind=refused]")).to_have_count(1)
    page.go_back()
    expect(found).to_have_text("1 of 8 items")
    page.go_back()
    expect(found).to_have_text("3 of 8 items")
    expect(page.locator("#search")).to_have_value("")


def test_an_item_marks_what_was_read_and_keys_step_and_flag(page, origin, quiz, store):
    page.goto(f"{origin}/?runs={quiz.both}&disagree=1&item=q1")
    expect(page.locator(".reply mark")).to_have_text(["C", "B"])  # The second follows two emoji.
    page.keyboard.press("ArrowRight")
    expect(page.locator("h1")).to_have_text("quiz / q3")
    page.keyboard.press("!")
    expect(page.locator("#flag")).to_have_attribute("aria-pressed", "true")
    assert all(read_labels(store, each)["q3"].flagged for each in (quiz.even, quiz.early))
    page.goto(f"{origin}/?runs={quiz.even}&flagged=1")
    expect(page.locator("tr.link")).to_contain_text(["q3"])


def test_labels_given_by_keyboard_reach_the_judge_check(page, origin, judged, store, capsys):
    bodies = []

    def keep(route):
        response = route.fetch()
        bodies.append(response.text())
        route.fulfill(response=response)

    page.route("**/api/**", keep)
    page.goto(f"{origin}/?label={judged.id}")
    order = [result.case.item.id for result in label_order(judged)]
    assert order != sorted(order)
    for done, (item, key) in enumerate(zip(order, "10h1", strict=False)):
        expect(page.locator(".question")).to_have_text(f"Thing {item[1]}?")
        expect(page.get_by_role("status")).to_have_text(f"{done} of 6 labelled")
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_have_text("4 of 6 labelled")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".choices [aria-pressed=true]")).to_contain_text("Right")
    page.keyboard.press("Delete")
    expect(page.get_by_role("status")).to_have_text("3 of 6 labelled")
    page.goto(f"{origin}/?label={judged.id}")
    expect(page.get_by_role("heading", name="Reply 4")).to_be_visible()

    labels = read_labels(store, judged.id)
    assert [labels[item].label for item in order[:4]] == [1, 0, 0.5, None]
    assert "It flies." in "".join(bodies)
    assert "JUDGE'S REASON" not in "".join(bodies)
    checked = invoke(capsys, "check-judge", judged.id, "--store", store, "--json").json
    assert checked["person"]["items"] == 3


def test_markup_is_shown_as_text(page, origin, run, tmp_path):
    PIL.Image.new("RGB", (8, 8)).save(tmp_path / f"{MARKUP}.png")
    row = {"id": MARKUP, "question": MARKUP, "answer": MARKUP, "image": f"{MARKUP}.png"}
    data = write_rows(tmp_path / f"{MARKUP}.jsonl", [row | {"topic": MARKUP}])
    made = run(data, lambda p, i: MARKUP, id=MARKUP, judge=lambda p, i: f"{MARKUP} Score: 1")
    page.goto(origin)
    steps = [
        ("a.model", ["h2", "a.model"]),
        ("tr.link a", ["h1", "tr.link a", "td.gold", "option >> nth=1"]),
        (None, [".question", ".said", "figcaption", ".groups", ".verdict", ".prompt"]),
    ]
    for link, places in steps:
        for place in places:
            expect(page.locator(place)).to_contain_text(MARKUP)
        expect(page.locator("b, img[src=x]")).to_have_count(0)
        if link:
            page.click(link)
    page.goto(f"{origin}/?label={made.id}")
    expect(page.locator(".said")).to_have_text(MARKUP)
    page.goto(f"{origin}/?runs={MARKUP}")
    expect(page.get_by_role("alert")).to_contain_text(MARKUP)


def test_a_run_that_is_going_fills_in_without_a_reload(page, origin, run, tmp_path):
    go_on, end = threading.Event(), threading.Event()

    def held(prompt, images):
        n = number_in(prompt)
        assert n < 2 or (go_on if n < 3 else end).wait(60)
        return right_letter(prompt)

    page.goto(origin)
    expect(page.get_by_text("No runs yet")).to_be_visible()
    with ThreadPoolExecutor() as pool:
        try:
            going = pool.submit(run, colour_quiz(tmp_path, 4), held)
            page.click("a.model")
            expect(page.locator(".picked")).to_contain_text("2 pending")
            go_on.set()
            expect(page.locator(".picked")).to_contain_text("3 answered")
        finally:
            go_on.set()
            end.set()
        assert going.result().complete


def test_boxes_stay_on_their_pixels_at_any_zoom(page, origin, run, tmp_path):
    PIL.Image.new("RGB", (800, 400)).save(tmp_path / "a.png")
    row = {"id": "k", "image": "a.png", "object": "kite", "box": [80, 80, 400, 200]}
    made = run(write_rows(tmp_path / "boxes.jsonl", [row]), lambda p, i: "[0.5, 0.25, 0.75, 0.5]")
    page.goto(f"{origin}/?runs={made.id}&item=k")
    expect(page.locator(".zoom img")).to_have_js_property("naturalWidth", 800)

    def pixels(selector):
        picture, box = (page.locator(each).bounding_box() for each in (".zoom img", selector))
        sides = box["x"] - picture["x"], box["y"] - picture["y"], box["width"], box["height"]
        return [side * 800 / picture["width"] for side in sides]

    for level in ("1.5×", "2.3×"):
        page.get_by_label("Zoom in").click()
        expect(page.get_by_title("Fit (0)")).to_have_text(level)
        assert pixels(".box.gold") == pytest.approx([80, 80, 320, 120], abs=0.5)
        assert pixels(".box:not(.gold)") == pytest.approx([400, 100, 200, 100], abs=0.5)

    (tmp_path / "a.png").unlink()
    page.route("**/picture?*", lambda route: route.continue_())  # Routing turns the cache off.
    page.reload()
    expect(page.locator("figcaption")).to_contain_text("a.png is missing")
    expect(page.locator(".box")).to_have_count(2)


def test_likelihoods_a_trace_and_a_reflection_are_shown(page, origin, run, store, tmp_path):
    def ranker(query):
        return "A"

    ranker.rank = lambda query: [-3.0, -1.0, -1.0, -1.0]
    data = colour_quiz(tmp_path, 1)
    ranked = run(data, ranker, method="rank")
    reflection = Reflection(item="q0", text="I took red for green.", sort="explains")
    write_reflections(store, ranked.id, [(ranked.results[0], reflection)], at=1)
    (tmp_path / "voter.py").write_text("def vote(prompt, images): return 'Answer: D'")
    team = f"mode = 'vote'\nsamples = 2\n[[roster]]\nmodel = 'py:{tmp_path}/voter.py:vote'"
    (tmp_path / "team.toml").write_text(team)
    voted = run(data, f"team:{tmp_path}/team.toml")

    page.goto(f"{origin}/?runs={ranked.id},{voted.id}&item=q0")
    shares = page.locator(".likelihoods td:nth-child(3)")
    expect(shares).to_have_text(["4.3%", "31.9%", "31.9%", "31.9%"])
    expect(page.locator(".reflection")).to_contain_text("I took red for green.")
    expect(page.locator(".steps > li")).to_contain_text(["Answer: D", "Answer: D"])


def test_a_commander_s_trace_reads_in_the_order_of_its_steps(page, origin, run, tmp_path):
    subtask = {"member": "aide", "task": "Look.", "image": 1, "region": [0.5, 0, 1, 1]}
    (tmp_path / "staff.py").write_text(
        f"replies = iter(['No plan.', {json.dumps({'subtasks': [subtask]})!r}, 'A'])\n"
        "def chief(prompt, images): return next(replies)\n"
        f"def aide(prompt, images): return {MARKUP!r}\n"
    )
    (tmp_path / "team.toml").write_text(
        f"commander = 'py:{tmp_path}/staff.py:chief'\n"
        f"[[roster]]\nname = 'aide'\nmodel = 'py:{tmp_path}/staff.py:aide'"
    )
    made = run(colour_quiz(tmp_path, 1), f"team:{tmp_path}/team.toml")
    page.goto(f"{origin}/?runs={made.id}&item=q0")
    worked = f"aide · image 1 · cropped to [0.5, 0, 1, 1]Look.{MARKUP}"
    expect(page.locator(".steps > li")).to_contain_text(["Not usable", "Plan · round 1", worked])
