import json
import os

import PIL.Image
import pytest

import snellen
from snellen.benchmarks.catalogue import benchmark_names, find_benchmark
from snellen.planning.protocol_file import read_protocol, to_toml
from tests.support.commands import colour_quiz, number_in, right_letter, right_where, write_rows
from tests.support.hosted import size_of
from tests.support.openai_server import Fault, OpenAIServer, Says, images_of, text_of


@pytest.fixture
def server():
    with OpenAIServer(lambda body: right_letter(text_of(body))) as running:
        running.model = f"openai:m,base_url={running.url},retries=0"
        yield running


@pytest.fixture
def quiz(tmp_path):
    return colour_quiz(tmp_path)


def test_a_run_prints_the_json_of_the_contract(cli, server, quiz):
    outcome = cli("run", quiz, "-m", server.model, "--json")
    run = outcome.run
    assert outcome.status == 0
    assert (run["benchmark"], run["model"], run["metric"]) == ("quiz", "openai:m", "accuracy")
    assert run["value"] == 100
    assert run["interval"] == pytest.approx([72.2, 100], abs=0.1)
    assert run["groups"]["half"]["first"]["items"] == 5
    assert run["counts"] == {"items": 10, "answered": 10} | dict.fromkeys(
        ("unreadable", "refused", "truncated", "failed", "pending", "unscored"), 0
    )
    assert (run["calls"], run["complete"]) == ({"made": 10, "reused": 0}, True)
    assert run["protocol"]["prompt"]["choice"].endswith("from the given choices directly.")
    assert cli("show", run["id"][:5], "--json").run == run
    lines = [json.loads(line) for line in cli("show", "--items", "--json").out.splitlines()]
    assert [(i["id"], i["status"], i["reply"], i["answer"], i["score"]) for i in lines[:2]] == [
        ("q0", "answered", "A", "A", 1.0),
        ("q1", "answered", "B", "B", 1.0),
    ]


def test_images_are_sent_byte_for_byte_and_the_gold_never_is(cli, server, tmp_path):
    PIL.Image.new("RGB", (20, 20), "red").save(tmp_path / "a.jpg")
    row = {"image": "a.jpg", "question": "[0] Which word?", "answer": "zebra", "note": "zebra"}
    cli("run", write_rows(tmp_path / "one.jsonl", [row]), "-m", server.model)
    (body,) = server.requests
    assert images_of(body) == [(tmp_path / "a.jpg").read_bytes()]
    assert "zebra" not in json.dumps(body)


def test_a_repeated_run_makes_no_call_and_says_how_old_its_replies_are(cli, server, quiz):
    first = cli("run", quiz, "-m", server.model, "--json").run
    again = cli("run", quiz, "-m", server.model, "--concurrency", 3)
    assert len(server.requests) == 10
    assert "0 calls made, 10 reused (up to" in again.out
    assert first["id"] in again.out
    assert cli("run", quiz, "-m", server.model, "--fresh", "--json").run["calls"]["made"] == 10


def test_any_change_to_a_request_asks_afresh(cli, server, quiz, tmp_path):
    def made(*flags):
        return cli("run", quiz, "-m", server.model, "--json", *flags).run["calls"]["made"]

    assert made() == 10
    quiz.write_text(quiz.read_text().replace("[3] Which colour", "[3] Which color"))
    assert made() == 1
    picture = PIL.Image.open(tmp_path / "4.png")
    picture.putpixel((5, 5), (1, 2, 3))
    picture.save(tmp_path / "4.png")
    assert made() == 1
    assert made("--max-tokens", 99) == 10
    assert made("--system", "Be brief.") == 10
    assert made() == 0


def test_failed_calls_are_left_out_bounded_and_asked_again(cli, server, quiz):
    healthy = server.respond
    server.respond = lambda body: Fault(500) if number_in(text_of(body)) < 3 else healthy(body)
    outcome = cli("run", quiz, "-m", server.model, "--json")
    run = outcome.run
    assert (outcome.status, run["value"], run["bounds"]) == (3, 100, [70, 100])
    assert (run["counts"]["failed"], run["complete"]) == (3, False)
    assert "quiz.jsonl, row 1 (and 2 more)" in outcome.err
    server.respond, server.requests = healthy, []
    assert cli("run", quiz, "-m", server.model, "--json").status == 0
    assert len(server.requests) == 3


def test_a_dead_server_gives_no_score(cli, server, tmp_path):
    server.respond = lambda body: Fault(500)
    model = server.model.replace("retries=0", "retries=1")
    outcome = cli("run", colour_quiz(tmp_path, 300), "-m", model, "--json")
    assert (outcome.status, outcome.run["value"], outcome.run["interval"]) == (3, None, None)
    assert outcome.run["counts"]["pending"] > 200


def test_a_bad_key_stops_only_its_own_model_and_is_written_nowhere(
    cli, server, quiz, monkeypatch, tmp_path
):
    monkeypatch.setenv("MY_KEY", "sk-very-secret-123456")
    with OpenAIServer(key="another") as locked:
        refused = f"openai:locked,base_url={locked.url},api_key_env=MY_KEY"
        outcome = cli("run", quiz, "-m", refused, "-m", server.model, "--json")
    assert outcome.status == 3
    assert [run["value"] for run in outcome.json["runs"]] == [None, 100]
    assert outcome.err.count("openai:locked stopped:") == 1
    stored = "".join(path.read_text() for path in tmp_path.glob("snellen-runs/**/*.jsonl"))
    assert "very-secret" not in stored + outcome.out + outcome.err


@pytest.mark.parametrize(
    ("says", "status"),
    [
        (Says("I cannot make out the picture."), "refused"),
        (Says("No.", finish="refused"), "refused"),
        (Says(""), "unreadable"),
        (Says("A or B"), "unreadable"),
        (Says("<think>Answer: A, or", finish="length"), "truncated"),
    ],
)
def test_a_reply_without_an_answer_is_wrong_and_counted_apart(cli, server, quiz, says, status):
    server.respond = lambda body: says
    outcome = cli("run", quiz, "-m", server.model, "--json")
    assert (outcome.status, outcome.run["value"], outcome.run["counts"][status]) == (0, 0, 10)


def test_a_small_token_cap_is_named_beside_the_score(cli, server, quiz):
    server.respond = lambda body: Says("Let me look at the", finish="length")
    out = cli("run", quiz, "-m", server.model, "--max-tokens", 16).out
    assert "(100% truncated)" in out
    assert "raise --max-tokens" in out


def test_a_stray_capital_scores_nothing_on_an_open_question(tmp_path):
    replies = {"first": "Beam A carries 40 N", "second": "It comes to 12"}
    path = write_rows(tmp_path / "open.jsonl", [{"question": q, "answer": 12} for q in replies])
    run = snellen.run(path, lambda prompt, images: replies[prompt.split()[0]], store=tmp_path)
    assert [item["score"] for item in run.items] == [0, 1]


def test_ranking_and_generation_are_two_runs(tmp_path):
    row = {"question": "How many?", "options": ["two", "three"], "answer": "two"}
    path = write_rows(tmp_path / "count.jsonl", [row])

    def model(prompt, images):
        return "two"

    def rank(query):
        assert (query.prompt, query.continuations) == ("How many?", ["two", "three"])
        return [(-3.0, 3), (-2.0, 1)]

    model.rank = rank
    ranked, written = (
        snellen.run(path, model, method=method, store=tmp_path) for method in ("rank", "generate")
    )
    assert (ranked.value, written.value) == (0, 100)
    with pytest.raises(snellen.InputError, match="method: rank against generate"):
        snellen.compare(ranked, written)


def test_a_model_that_cannot_rank_says_so_before_any_call(cli, server, quiz):
    outcome = cli("run", quiz, "-m", server.model, "--method", "rank")
    assert (outcome.status, server.requests) == (2, [])
    assert "--protocol standard" in outcome.err


def test_own_data_runs_from_another_folder_and_a_missing_image_stops_it_first(
    cli, server, tmp_path
):
    (tmp_path / "data").mkdir()
    quiz = os.path.relpath(colour_quiz(tmp_path / "data", 3))
    assert cli("run", quiz, "-m", server.model).status == 0
    (tmp_path / "data" / "1.png").unlink()
    outcome = cli("run", quiz, "-m", "hf:/no/such/model")
    assert outcome.status == 2
    assert "quiz.jsonl, row 2: the image file" in outcome.err
    skipped = cli("run", quiz, "-m", server.model, "--skip-bad", "--json").run
    assert (skipped["counts"]["items"], skipped["protocol"]["skip_bad"]) == (2, True)


def test_one_odd_image_fails_alone_and_check_names_it(cli, tmp_path):
    red = PIL.Image.new("RGB", (64, 64), "red")
    red.convert("CMYK").save(tmp_path / "cmyk.jpg")
    red.convert("P").save(tmp_path / "palette.png")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "cmyk.jpg").read_bytes()[:-60])
    names = ("cmyk.jpg", "palette.png", "cut.jpg")
    path = write_rows(
        tmp_path / "odd.jsonl",
        [{"image": n, "question": "Colour?", "answer": "red"} for n in names],
    )
    (tmp_path / "eye.py").write_text(
        "def look(prompt, images):\n"
        "    r, g, b = images[0].getpixel((9, 9))\n"
        "    return 'red' if r > 240 and g + b < 20 else 'other'\n"
    )
    outcome = cli("run", path, "-m", "py:eye.py:look", "--json")
    assert (outcome.status, outcome.run["value"], outcome.run["counts"]["failed"]) == (3, 100, 1)
    assert "cut.jpg" in outcome.err
    checked = cli("check", path)
    assert checked.status == 2
    assert "odd.jsonl, row 3" in checked.out
    assert cli("run", path, "-m", "py:eye.py:look", "--skip-bad").status == 0


def test_each_image_stands_at_its_marker(cli, server, tmp_path):
    for width in (11, 12, 13, 14):
        PIL.Image.new("RGB", (width, 10)).save(tmp_path / f"{width}.png")
    row = {
        "images": ["11.png", "12.png", "13.png", "14.png"],
        "question": "Is <image 2> darker than <image 1>?",
        "options": ["<image 3>", "no"],
        "answer": "A",
    }
    server.respond = lambda body: "A"
    cli("run", write_rows(tmp_path / "two.jsonl", [row]), "-m", server.model)
    (body,) = server.requests
    assert [size_of(data)[0] for data in images_of(body)] == [14, 12, 11, 13]
    parts = [part.get("text", "IMAGE") for part in body["messages"][0]["content"]]
    assert parts[:7] == ["IMAGE", "Is ", "IMAGE", " darker than ", "IMAGE", "?\nA. ", "IMAGE"]


def test_a_pixel_cap_is_part_of_the_protocol_and_recorded(cli, server, quiz):
    plain = cli("run", quiz, "-m", server.model, "--json").run
    capped = cli("run", quiz, "-m", server.model, "--max-pixels", 64, "--json").run
    assert capped["protocol"]["id"] != plain["protocol"]["id"]
    assert size_of(images_of(server.requests[-1])[0]) == (8, 8)
    assert "16x16 to 8x8" in cli("show", "--items", "--json").out


def test_circular_scores_and_passes_are_both_named(tmp_path):
    def model(prompt, images):
        colour = "red" if "[0]" in prompt else "green"
        return "B" if "[1]" in prompt and "A. green" in prompt else colour

    run = snellen.run(colour_quiz(tmp_path, 2), model, circular=True, store=tmp_path)
    assert run.metrics == {"circular": 50, "passes": 87.5}


def test_questions_about_one_picture_widen_the_interval(tmp_path):
    rows = [json.loads(line) for line in colour_quiz(tmp_path, 80).read_text().splitlines()]
    related = [row | {"image": f"{n // 10}.png"} for n, row in enumerate(rows)]
    model = right_where(lambda n: n // 10 % 2)
    apart, together = (
        snellen.run(write_rows(tmp_path / "x.jsonl", each), model, store=tmp_path)
        for each in (rows, related)
    )
    assert apart.value == together.value == 50
    assert together.interval[0] < apart.interval[0] - 10


def test_without_answers_replies_are_collected_unscored(cli, server, tmp_path):
    path = write_rows(tmp_path / "q.jsonl", [{"question": "[1] Which?", "options": ["x", "y"]}])
    outcome = cli("run", path, "-m", server.model, "--json")
    assert (outcome.status, outcome.run["value"], outcome.run["counts"]["unscored"]) == (0, None, 1)
    assert snellen.load().items[0]["answer"] == "B"


def test_score_reads_the_replies_again_without_a_call_or_the_data(cli, server, quiz):
    server.respond = lambda body: f"I'd say it's {right_letter(text_of(body))}."
    run = cli("run", quiz, "-m", server.model, "--json").run
    quiz.unlink()
    strict = cli("score", run["id"], "--parser", "strict", "--json").run
    assert (run["value"], strict["value"], len(server.requests)) == (100, 0, 10)
    assert strict["protocol"]["id"] != run["protocol"]["id"]
    assert cli("score", strict["id"], "--parser", "shared", "--json").run["id"] == run["id"]


def test_sum_or_mean_of_likelihoods_is_a_rescore(cli, quiz, tmp_path):
    (tmp_path / "ranker.py").write_text(
        "def m(query): return ''\nm.rank = lambda query: [(-3, 3), (-2, 1), (-9, 1), (-9, 1)]\n"
    )
    run = cli("run", quiz, "-m", "py:ranker.py:m", "--method", "rank", "--json").run
    assert snellen.load(run["id"]).items[0]["answer"] == "B"
    mean = cli("score", run["id"], "--parser", "rank-mean", "--json").run
    assert snellen.load(mean["id"]).items[0]["answer"] == "A"


def test_repeats_split_sampling_noise_from_item_noise(cli, server, quiz):
    run = cli("run", quiz, "-m", server.model, "--repeats", 3, "--temperature", 1, "--json").run
    assert (run["calls"]["made"], run["counts"]["items"], run["noise"]["sampling"]) == (30, 10, 0)
    turns = iter(range(99))
    server.respond = lambda body: "AB"[next(turns) % 2]
    flags = ("--repeats", 2, "--temperature", 0.5, "--concurrency", 1, "--json")
    assert cli("run", quiz, "-m", server.model, *flags).run["noise"]["sampling"] > 5


def test_a_protocol_file_gives_the_same_id_elsewhere(cli, server, quiz, tmp_path):
    flags = ("--prompt", "ask-twice", "--limit", 4, "--seed", 3, "--shots", 1, "--system", "Hi.")
    run = cli("run", quiz, "-m", server.model, "--json", *flags).run
    cli("export", run["id"], "-o", "protocol.toml")
    (tmp_path / "far").mkdir()
    copy = colour_quiz(tmp_path / "far", name="copy.jsonl")
    again = (
        "run",
        copy,
        "-m",
        server.model,
        "--protocol",
        "protocol.toml",
        "--store",
        "s",
        "--json",
    )
    assert cli(*again).run["protocol"]["id"] == run["protocol"]["id"]
    copy.write_text(copy.read_text().replace("colour", "color"))
    changed = cli(*again)
    assert changed.run["protocol"]["id"] != run["protocol"]["id"]
    assert "these aren't the items" in changed.err
    assert run["protocol"]["id"] in cli("show", run["id"], "--methods").out


def test_a_suite_averages_its_members_and_names_a_missing_one(cli, server, tmp_path):
    colour_quiz(tmp_path, 4, "a.jsonl")
    colour_quiz(tmp_path, 8, "b.jsonl")
    server.respond = lambda body: right_letter(text_of(body)) if "[5]" not in text_of(body) else "A"
    (tmp_path / "snellen.toml").write_text(
        f'[models]\nmine = "{server.model}"\n[suites]\nall = ["a.jsonl", "b.jsonl", "gone.jsonl"]\n'
    )
    outcome = cli("run", "all", "-m", "mine", "--json")
    average = outcome.json["suites"][0]["averages"]["Avg."]
    assert (outcome.status, average["value"], average["missing"]) == (3, 93.75, ["gone.jsonl"])
    assert "mean of 2 of 3, without gone.jsonl" in cli("run", "all", "-m", "mine").out


def test_replies_reach_the_terminal_as_text(cli, server, quiz):
    server.respond = lambda body: "\x1b]0;title\x07[bold]A[/bold]"
    cli("run", quiz, "-m", server.model)
    out = cli("show", "--items").out
    assert "\\x1b]0;title\\x07[bold]A[/bold]" in out
    assert "\x1b" not in out + cli("show", "--items", "--json").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "eyechrat", "-m", "py:a:b"], 'Did you mean "eyechart"?'),
        (["run", "eyechart", "-m", "gpt-4o"], "PROVIDER:NAME"),
        (["run", "eyechart", "-m", "opnai:m"], 'Did you mean "openai"?'),
        (["run", "eyechart", "-m", "py:json:nope", "--limit", 1], 'no callable "nope"'),
        (["run", "eyechart", "-m", "py:a:b", "--limit", 0], "--limit must be 1 or more"),
        (["run", "eyechart", "-m", "py:a:b", "--parser", "rank-sum"], "can't read the method"),
        (["run", "eyechart", "-m", "py:a:b", "--protocol", "oficial"], 'mean "official"?'),
        (["run", "nothing.csv", "-m", "py:a:b"], "nothing.csv: no such file"),
        (["run", "eyechart"], "--model"),
        (["show"], "holds no runs"),
        (["fetch"], "name a benchmark"),
        (["rnu"], "run"),
    ],
)
def test_bad_usage_gets_one_clear_error(cli, arguments, message):
    outcome = cli(*arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize("name", benchmark_names())
def test_every_built_in_protocol_keeps_its_id_through_a_file(tmp_path, name):
    for protocol in find_benchmark(name).all_protocols.values():
        (tmp_path / "protocol.toml").write_text(to_toml(protocol))
        assert read_protocol(tmp_path / "protocol.toml").id == protocol.id


def test_models_that_only_a_header_tells_apart_draw_a_warning(cli, server, quiz):
    a, b = (f'{server.model},headers={{"x-route":"{name}"}}' for name in "ab")
    assert "give each an id=" in cli("run", quiz, "-m", a, "-m", b).err
    assert "named twice" not in cli("run", quiz, "-m", f"{a},id=a", "-m", f"{b},id=b").err
