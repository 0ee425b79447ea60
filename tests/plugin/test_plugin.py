"""An installed package adds a kind, a corpus metric and a strategy, with no change to Snellen."""

import json
import sys
import tomllib
from pathlib import Path

import pytest

from snellen.answers.registry import KINDS
from snellen.asking.strategy import STRATEGIES
from snellen.parsing.registry import PARSERS
from snellen.scoring.scorers.registry import SCORERS
from snellen.stats.aggregators import AGGREGATORS
from tests.support.commands import number_in, write_rows

PACKAGE = Path(__file__).with_name("package")
REGISTRIES = (KINDS, STRATEGIES, PARSERS, SCORERS, AGGREGATORS)
SIGNS = [["exit", "left", "only", "stop", "taxi"][: 1 + n % 5] for n in range(30)]
MODEL = f"py:{__name__}:reader,id=1"
PROMPTS = []


def reader(query):
    """Sees only the first word, unless it is asked to look again."""
    PROMPTS.append(query.prompt)
    words = SIGNS[number_in(query.messages[0]["content"][0])]
    return ", ".join(reversed(words if "Look again" in query.prompt else words[:1])).upper()


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    info = tmp_path / "site" / "snellen_words-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: snellen-words\nVersion: 1\n")
    groups = tomllib.loads((PACKAGE / "pyproject.toml").read_text())["project"]["entry-points"]
    with (info / "entry_points.txt").open("w") as file:
        for group, entries in groups.items():
            print(f"[{group}]", *map(" = ".join, entries.items()), sep="\n", file=file)
    monkeypatch.syspath_prepend(PACKAGE)
    monkeypatch.syspath_prepend(info.parent)
    for registry in REGISTRIES:
        monkeypatch.setattr(registry, "_loaded", {})
    PROMPTS.clear()


def signs(folder, answer=lambda words: words):
    rows = [
        {
            "id": f"s{n}",
            "question": f"[{n}] Which words does the sign say?",
            "answer": answer(words),
        }
        for n, words in enumerate(SIGNS)
    ]
    return write_rows(folder / "signs.jsonl", rows)


def test_a_kind_a_corpus_metric_and_a_strategy_work_in_every_command(cli, tmp_path):
    command = ("run", signs(tmp_path), "-m", MODEL, "--kind", "words", "--json")
    once = cli(*command).run
    assert PROMPTS[0].endswith("say?\nList every word, separated by commas.")
    # 60 of the 90 words are missed. The mean over items would be 54.3.
    assert once["metrics"] == pytest.approx({"missed": 100 * 60 / 90, "exact": 20})
    assert once["interval"][0] < once["value"] < once["interval"][1]

    twice = cli(*command, "--strategy", "look-again").run
    assert twice["metrics"] == {"missed": 0, "exact": 100}
    assert len(PROMPTS) == 60  # The first step's calls were on record.

    assert "exit + left + only" in cli("show", twice["id"], "--items").out
    item = json.loads(cli("show", once["id"], "--items", "--json").out.splitlines()[2])
    assert (item["answer"], item["gold"], item["score"]) == ("exit", ["exit,left,only"], 0)

    (pair,) = cli("compare", twice["id"], once["id"], "--vary", "strategy", "--json").json["pairs"]
    assert pair["difference"] == pytest.approx(-100 * 60 / 90)
    assert pair["interval"][1] < 0

    assert cli("report", once["id"], "--output", "report.html").status == 0
    page = (tmp_path / "report.html").read_text()
    assert "66.7" in page
    assert '["Word","Found"],["exit","yes"],["left","no"]' in page


def test_the_flag_a_mapping_and_a_recognised_cell_give_one_protocol(cli, tmp_path):
    by_flag = cli("run", signs(tmp_path), "-m", MODEL, "--kind", "words", "--json").run
    (tmp_path / "signs.toml").write_text('path = "signs.jsonl"\nkind = "words"')
    by_mapping = cli("run", "signs.toml", "-m", MODEL, "--json").run
    objects = signs(tmp_path, lambda words: {"words": words})
    recognised = cli("run", objects, "-m", MODEL, "--json").run
    assert by_flag["protocol"]["id"] == by_mapping["protocol"]["id"]
    assert by_flag["protocol"]["id"] == recognised["protocol"]["id"]


def test_a_new_version_of_a_kind_changes_the_protocol_id_and_reuses_calls(cli, tmp_path):
    command = ("run", signs(tmp_path), "-m", MODEL, "--kind", "words", "--json")
    first = cli(*command).run
    KINDS["words"].version = 2
    rescored = cli("score", first["id"], "--json").run
    second = cli(*command).run
    assert first["protocol"]["id"] != second["protocol"]["id"] == rescored["protocol"]["id"]
    assert (second["protocol"]["kinds"], second["calls"]["made"]) == (["words@2"], 0)


def test_a_run_opens_without_the_plugin_and_scoring_names_it(cli, tmp_path):
    run = cli("run", signs(tmp_path), "-m", MODEL, "--kind", "words", "--json").run
    sys.path.remove(str(tmp_path / "site"))
    for registry in REGISTRIES:
        registry._loaded.clear()
    assert "exit,left" in cli("show", run["id"], "--items").out
    refused = cli("score", run["id"])
    assert (refused.status, 'the answer kind "words"' in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("answers", "flags", "message"),
    [
        ([["stop"], ["4th"]], ["--kind", "words"], "row 2: a word may only have letters"),
        ([["stop"]], ["--kind", "word"], 'Did you mean "words"?'),
        ([{"words": ["stop"]}, "exit"], [], "Choose one kind with --kind"),
        (["stop"], ["--kind", "choice"], "the kind is choice, but it has no options"),
        (["stop"], ["--kind", "yes_no"], 'the kind is yes_no, but the answer is "stop"'),
    ],
)
def test_data_that_a_kind_cannot_read_is_refused(cli, tmp_path, answers, flags, message):
    rows = [{"question": f"Sign {n}?", "answer": each} for n, each in enumerate(answers)]
    refused = cli("run", write_rows(tmp_path / "bad.jsonl", rows), "-m", MODEL, *flags)
    assert (refused.status, PROMPTS) == (2, [])
    assert message in " ".join(refused.err.split())


def test_a_parser_and_a_scorer_are_found_by_name_with_their_versions(cli, tmp_path):
    data = signs(tmp_path, lambda words: "four")
    flags = ("--parser", "last-word", "--scorer", "same-length", "--json")
    run = cli("run", data, "-m", MODEL, *flags).run
    protocol = run["protocol"]
    assert (protocol["parser"], protocol["scorer"]) == ("last-word@1", "same-length@3")
    assert run["value"] == 100
