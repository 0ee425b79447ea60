"""The report and the viewer give the figures that the command line gives."""

import html
import json
import re
import shutil

import pytest

from tests.support.commands import colour_quiz, invoke

MODELS = """
import re

def right_below(limit):
    def ask(prompt, images):
        number = int(re.search(r"\\d+", prompt)[0])
        return "ABCD"[(number + (number >= limit)) % 4]
    ask.rank = lambda query: [-len(each) for each in query.continuations]
    return ask

good, poor = right_below(12), right_below(5)

def wordy(prompt, images):
    return "I would rather describe the picture at length."
"""


@pytest.fixture
def cli(capsys, tmp_path):
    return lambda *arguments: invoke(capsys, *arguments, "--store", tmp_path / "store")


@pytest.fixture
def model(tmp_path):
    (tmp_path / "models.py").write_text(MODELS)
    return lambda name: ("-m", f"py:{tmp_path}/models.py:{name},id={name}")


@pytest.fixture
def section(cli, tmp_path):
    """Writes the report, and returns one of its sections."""

    def write(name, *runs):
        outcome = cli("report", *runs, "-o", tmp_path / "report.html")
        assert outcome.status == 0, outcome.err
        page = (tmp_path / "report.html").read_text("utf-8")
        found = re.search(rf'<section id="{name}".*?</section>', page, re.DOTALL)
        return html.unescape(found[0]) if found else ""

    return write


def page_rows(page):
    rows = (re.findall(r"<td[^>]*>(.*?)</td>", row) for row in re.findall(r"<tr><td.*", page))
    return [" ".join(row).split() for row in rows]


def printed_rows(text):
    """The lines that hold a figure with its interval."""
    return [line.split() for line in text.splitlines() if re.search(r"\d +\[[-+]?\d", line)]


def test_an_audit_that_starts_from_ranking_has_the_commands_rows(cli, model, section, tmp_path):
    arguments = (colour_quiz(tmp_path, 16), *model("good"), "--method", "rank")
    printed = printed_rows(cli("audit", *arguments).out.partition("base run")[0])
    page = section("audit")
    assert printed[0][:3] == ["base", "base", "25.0"]
    assert [row for row in printed if row not in page_rows(page)] == []
    assert "inferred" not in page
    assert page_rows(section("leaderboard"))[0][1] == "25.0"


def test_a_shift_has_the_commands_rows_and_a_store_without_manifests_says_so(
    cli, model, section, tmp_path
):
    shifted = cli("shift", colour_quiz(tmp_path, 4), *model("good"), "--style", "blur", "--spe")
    assert page_rows(section("styles")) == printed_rows(shifted.out)
    without_spe = [row[-1] for row in printed_rows(shifted.out)]
    assert "use only 2 of the command's 4 runs" in section("styles", *without_spe)
    shutil.rmtree(tmp_path / "store/experiments")
    page = section("styles")
    assert page_rows(page) == printed_rows(shifted.out)
    assert "inferred" in page


def test_a_benchmark_with_one_model_enters_the_average(cli, model, section, tmp_path):
    first, second, third = (colour_quiz(tmp_path, n, f"quiz{n}.jsonl") for n in (8, 12, 16))
    runs = cli("run", first, second, *model("good"), *model("poor"), "--json").json["runs"]
    runs += cli("run", third, *model("good"), "--json").json["runs"]
    printed = printed_rows(cli("compare", *(run["id"] for run in runs)).out)[:2]
    assert printed[0][2] == "91.7"
    assert [row[2:] for row in page_rows(section("leaderboard"))[:2]] == [r[2:] for r in printed]


def test_a_run_that_is_also_an_audits_variant_enters_the_average(cli, model, section, tmp_path):
    first, second = (colour_quiz(tmp_path, n, f"quiz{n}.jsonl") for n in (4, 10))
    models = (*model("good"), *model("poor"))
    cli("audit", first, *models, "--method", "rank")
    cli("run", first, second, *models)
    assert [row[2] for row in page_rows(section("leaderboard"))[:2]] == ["100.0", "75.0"]


def test_separate_runs_are_no_audit_once_the_store_has_manifests(cli, model, section, tmp_path):
    first, second = (colour_quiz(tmp_path, n, f"quiz{n}.jsonl") for n in (4, 8))
    cli("run", first, second, *model("good"))
    cli("run", first, *model("good"), "--blind")
    assert section("audit") == ""


def test_a_suite_has_the_commands_average(cli, model, section, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    members = [str(colour_quiz(tmp_path, n, f"quiz{n}.jsonl")) for n in (8, 16)]
    (tmp_path / "snellen.toml").write_text(f"[suites]\nmine = {json.dumps(members)}\n")
    average = printed_rows(cli("run", "mine", *model("good")).out)[-1]
    assert average[:2] == ["Avg.", "87.5"]
    assert average in page_rows(section("leaderboard"))


def test_the_warnings_beside_a_score_stand_in_the_report(cli, model, section, tmp_path):
    printed = cli("run", colour_quiz(tmp_path, 4), *model("wordy")).out
    warning = re.search("Warning: 4 of 4 replies ignore the form.*", printed)[0]
    assert warning in section("leaderboard")
