"""A run that lacks items is marked wherever it appears, and wins nothing they could overturn."""

import csv
import io
import random
import re

import pytest

import snellen
from snellen.analysis.compare import compare_by_protocol
from snellen.plugin import CallFailed
from tests.support.commands import colour_quiz, number_in, write_rows
from tests.support.hub_copies import write_copy
from tests.support.openai_server import Fault, OpenAIServer, text_of


def sums(path, count=90):
    rows = [
        {"question": f"[{n}] Which?", "options": ["x", "y"], "answer": "A", "third": n * 3 // count}
        for n in range(count)
    ]
    return write_rows(path, rows)


def model(name, right, fails=lambda n: False):
    def reply(prompt, images):
        if fails(n := number_in(prompt)):
            raise CallFailed("too hard")
        return "A" if right(n) else "B"

    reply.__name__ = name
    return reply


@pytest.fixture
def runs(cli, tmp_path):
    """`quitter` is right on 60 items and fails the 30 hardest. `steady` is right on 75."""
    data = sums(tmp_path / "sums.jsonl")
    quitter = snellen.run(data, model("quitter", lambda n: True, lambda n: n >= 60))
    return quitter, snellen.run(data, model("steady", lambda n: n >= 15))


def test_a_model_that_failed_its_hardest_third_does_not_win(cli, runs):
    found = cli("compare", *(run.id for run in runs), "--json").json
    (pair,) = found["pairs"]
    assert pair["p_value"] < 0.001
    assert (pair["winner"], pair["complete"], pair["p_corrected"]) == (None, False, 1)
    assert pair["bounds"] == pytest.approx([-100 / 6, 100 / 6])
    first, second = found["leaderboard"]
    assert first["model"] == "py:steady"
    assert first["overall"]["rank"] == second["overall"]["rank"] == [1, 2]
    entry = second["benchmarks"]["sums"]
    assert (entry["items"], entry["scored"], entry["complete"]) == (90, 60, False)
    # Its whole groups are still ranked, and the one that it hasn't answered isn't.
    assert entry["groups"]["third"]["0"]["rank"] == [1, 1]
    assert list(first["benchmarks"]["sums"]["groups"]["third"]) == ["0", "1"]


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "csv"])
def test_every_format_marks_the_incomplete_run_with_its_true_count(cli, runs, format):
    out = cli("compare", *(run.id for run in runs), "--format", format).out
    shown = [line for line in out.splitlines() if not line.startswith("%")]
    assert "incomplete: 60 of 90" in next(line for line in shown if "quitter" in line)
    assert "incomplete" not in next(line for line in shown if "steady" in line)
    assert "is ahead" not in out


def test_the_report_marks_the_incomplete_run(cli, runs, tmp_path):
    cli("report", *(run.id for run in runs), "-o", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "quitter is incomplete: 60 of 90 items scored" in page
    assert "90 items (1 run incomplete, with 60 scored)" in page
    assert re.search(r">steady</t[dh]>.*>quitter \(incomplete\)</t[dh]>", page, re.DOTALL)


def test_a_lead_that_the_missing_items_cannot_overturn_stands(cli, tmp_path):
    data = sums(tmp_path / "sums.jsonl")
    strong = snellen.run(data, model("strong", lambda n: True, lambda n: n < 2))
    weak = snellen.run(data, model("weak", lambda n: n % 2))
    assert [row.overall.rank for row in snellen.compare(weak, strong).leaderboard] == [
        (1, 1),
        (2, 2),
    ]
    assert "py:strong is ahead, whatever the missing" in cli("compare", weak.id, strong.id).out


@pytest.mark.parametrize("seed", range(6))
def test_a_winner_of_incomplete_runs_also_wins_once_they_are_finished(cli, tmp_path, seed):
    dice, data = random.Random(seed), sums(tmp_path / "sums.jsonl", 60)
    gone = [set(dice.sample(range(60), 1 + 2 * seed)) for _ in "ab"]
    # The missing items all go against a.
    right = [set(dice.sample(range(60), 55)) - gone[0], set(dice.sample(range(60), 25)) | gone[1]]

    def pair(fails):
        models = map(model, "ab", (each.__contains__ for each in right), fails)
        return snellen.compare(*(snellen.run(data, each, id="1") for each in models)).pairs[0]

    early = pair([each.__contains__ for each in gone])
    final = pair([lambda n: False] * 2)
    assert final.complete
    assert early.bounds[0] == pytest.approx(final.difference)
    assert early.winner in (None, final.winner)
    assert seed or early.winner


def test_runs_that_scored_different_halves_have_no_winner(cli, tmp_path):
    data = sums(tmp_path / "sums.jsonl")
    easy = snellen.run(data, model("easy", lambda n: True, lambda n: n >= 45))
    hard = snellen.run(data, model("hard", lambda n: False, lambda n: n < 45))
    (pair,) = snellen.compare(easy, hard).pairs
    assert (pair.paired, pair.difference, pair.winner) == (False, 100, None)


def test_a_run_whose_file_lost_lines_wins_nothing(cli, tmp_path):
    data = sums(tmp_path / "sums.jsonl")
    a, b = (snellen.run(data, model(*each)) for each in (("a", bool), ("b", lambda n: n >= 15)))
    (file,) = tmp_path.rglob(f"runs/{a.id}.jsonl")
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:61]))
    (pair,) = snellen.compare(a.id, b.id).pairs
    assert (pair.p_value < 0.01, pair.complete, pair.winner) == (True, False, None)


def test_a_model_with_nothing_scored_on_one_benchmark_neither_wins_nor_loses_the_average(
    cli, tmp_path
):
    files = [sums(tmp_path / f"sums{n}.jsonl", 30 + n) for n in range(3)]
    files[2].write_text(files[2].read_text().replace("Which?", "Which now?"))
    runs = [snellen.run(file, model("a", lambda n: n % 2), id="1") for file in files]
    runs.append(snellen.run(files[2], model("b", bool, lambda n: True), id="1"))
    runs += [snellen.run(file, model("b", lambda n: True), id="1") for file in files[:2]]
    found = snellen.compare(*runs)
    a, b = found.leaderboard
    assert (a.overall.rank, a.benchmarks["sums2"].rank) == ((1, 2), (1, 2))
    assert (b.overall, b.no_score, found.average_pairs) == (None, ["sums2"], [])
    assert compare_by_protocol(runs).average_pairs == []
    out = cli("compare", *(run.id for run in runs), "--format", "markdown").out
    assert re.search(r"py:b,id=1 \| incomplete \| 100.0 .* \| incomplete \|", out)


def quitting_server():
    def respond(body):
        n = number_in(text_of(body))
        if body["model"] == "quitter":
            return Fault(400) if n % 3 == 2 else "ABCD"[n % 4]
        return "ABCD"[(n + (n % 3 == 0)) % 4]

    return OpenAIServer(respond)


def flags_for(server):
    return [x for m in ("quitter", "steady") for x in ("-m", f"openai:{m},base_url={server.url}")]


def test_a_suite_and_its_differences_mark_incomplete_runs(cli, tmp_path):
    names = [colour_quiz(tmp_path, 30 + n, f"quiz{n}.jsonl").name for n in range(2)]
    (tmp_path / "snellen.toml").write_text(f"[suites]\nmine = {names}")
    with quitting_server() as server:
        table = cli("run", "mine", *flags_for(server)).out
        out = cli("run", "mine", *flags_for(server), "--detail").out
        suite = cli("run", "mine", *flags_for(server), "--json").json["suites"][0]
    assert re.search(r"openai:quitter +100.0 .*incomplete: 20 of 30", table)
    assert "openai:quitter on quiz0 is incomplete: 20 of 30 items scored" in table
    assert re.search(r"Avg. +openai:quitter +openai:steady .* can't tell \(incomplete\)", out)
    assert "openai:quitter on quiz0 is incomplete: 20 of 30 items scored" in out
    assert re.search(r"quiz0.jsonl +100.0 .* accuracy, incomplete", out)
    assert not any(cell["complete"] for cell in suite["columns"].values())
    assert [each["incomplete"] for each in suite["averages"].values()] == [names]


def test_until_decided_is_not_won_by_failing_the_hard_items(cli, tmp_path):
    with quitting_server() as server:
        command = ("run", colour_quiz(tmp_path, 90), *flags_for(server), "--until-decided")
        found = cli(*command, "--json").json
    assert found["pairs"][0]["p_value"] < 0.05
    assert found["decision"] == {"winner": None, "items": 90, "available": 90}


def test_an_audit_and_a_shift_name_no_order_that_missing_items_could_overturn(cli, tmp_path):
    quiz = colour_quiz(tmp_path, 24)
    with quitting_server() as server:
        audit = cli("audit", quiz, *flags_for(server), "--json").json
        shift = cli("shift", quiz, *flags_for(server), "--style", "sketch").out
    (order,) = audit["orders"]
    assert order["differences"]["base"]["p_value"] < 0.05
    assert (order["a_ahead"], order["winner"], order["complete"]) == ([], None, False)
    assert re.search(r"sketch +100.0 \(incomplete\)", shift)
    assert "openai:quitter (incomplete)" in shift


def test_every_format_says_how_mme_enters_the_average(cli, tmp_path):
    mme, data = write_copy("mme", tmp_path), sums(tmp_path / "sums.jsonl", 6)
    ids = []
    for word in ("Yes", "No"):
        ids.append(snellen.run("mme", lambda *_, word=word: word, data=mme, id=word).id)
        ids.append(snellen.run(data, lambda *_, word=word: word, id=word).id)
    said = "mme enters Avg. as its accuracy in percent, not as its total."
    for format in ("text", "json", "markdown", "latex"):
        lines = cli("compare", *ids, "--format", format).out.splitlines()
        assert any(said in line for line in lines if not line.startswith("%"))
    rows = csv.DictReader(io.StringIO(cli("compare", *ids, "--format", "csv").out))
    assert [row["note"] for row in rows if row["benchmark"] == "Avg."] == [said] * 2
    cli("report", *ids, "-o", tmp_path / "report.html")
    assert said in (tmp_path / "report.html").read_text()
