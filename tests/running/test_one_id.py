"""One protocol id stands for one result, and one result keeps its figures wherever it goes."""

import inspect
import json
import re
import shutil
import subprocess
import sys
from functools import cache, partial, wraps
from pathlib import Path

import pytest
from msgspec.structs import replace

import snellen
from snellen.core.hashing import digest
from snellen.plugin import STANDARD, Benchmark, Case, Dataset, Item, Metric
from tests.support.commands import colour_quiz, write_rows

MODEL = f"py:{__name__}:verbose,id=1"
LEAST = 3


def verbose(prompt, images):
    return "B" if "Which colour" in prompt else "kites"


def run(benchmark, **options):
    return snellen.run(benchmark, verbose, id="1", quiet=True, **options)


@pytest.fixture
def words(cli, tmp_path):
    rows = [
        {"id": n, "question": f"What is {n}?", "answer": ("kite", "kites", "it", "dog")[n % 4]}
        for n in range(8)
    ]
    return write_rows(tmp_path / "words.jsonl", rows)


def long_enough(answer, gold, least):
    return len(gold) >= least


def by_constant(answer, gold):
    return helper(gold)


def helper(gold):
    return len(gold) >= LEAST


def by_factory(least):
    return lambda answer, gold: len(gold) >= least


def by_default(least):
    def scorer(answer, gold, least=least):
        return len(gold) >= least

    return scorer


def by_decorator(least):
    @wraps(long_enough)
    def scorer(answer, gold):
        return long_enough(answer, gold, least)

    return scorer


class Longer:
    def __init__(self, least):
        self.pattern = re.compile(f".{{{least}}}")

    def __call__(self, answer, gold):
        return bool(self.pattern.match(gold))


def of_one_line(least):
    return {3: lambda a, g: len(g) >= 3, 5: lambda a, g: len(g) >= 5}[least]


@pytest.mark.parametrize(
    "make",
    [
        lambda least: partial(long_enough, least=least),
        by_factory,
        by_default,
        by_decorator,
        Longer,
        lambda least: Longer(least).__call__,
        lambda least: cache(by_factory(least)),
        of_one_line,
    ],
)
def test_scorers_that_differ_have_different_ids_and_equal_ones_share_one(words, make):
    first, other, again = (run(words, scorer=make(least)) for least in (3, 5, 3))
    assert first.id == again.id != other.id
    assert [snellen.load(each.id).value for each in (first, other)] == [75, 25]


def test_a_constant_that_a_scorers_helper_reads_is_in_its_id(words, monkeypatch):
    first = run(words, scorer=by_constant)
    monkeypatch.setattr(sys.modules[__name__], "LEAST", 5)
    assert run(words, scorer=by_constant).id != first.id


def test_a_plain_scorer_keeps_the_id_of_its_source(words):
    def plain(answer, gold, flags=0):
        return bool(re.search(gold, str(Path(answer)), flags))

    assert run(words, scorer=plain).protocol.scorer.endswith(digest(inspect.getsource(plain))[:8])


def test_a_scorers_id_is_the_same_in_every_process(tmp_path):
    script = tmp_path / "mine.py"
    script.write_text(
        "from snellen.scoring.scorers.behaviour import behaviour_of\n"
        "STOP = {'a', 'an', 'the', 'of'}\n"
        "class Near:\n"
        "    def __call__(self, answer, gold):\n"
        "        return [word in STOP for word in answer][0]\n"
        "print(behaviour_of(Near()))\n"
    )
    first, second = (subprocess.check_output([sys.executable, script]) for _ in range(2))
    assert first == second


def test_a_scorers_key_never_replaces_the_headline(words):
    found = run(words, scorer=lambda answer, gold: {"score": 0.25, "accuracy": 1})
    assert (found.value, found.metrics["scorer.accuracy"]) == (25, 100)


def test_an_item_without_a_key_is_left_out_of_that_keys_mean(words):
    def scorer(answer, gold):
        return {"score": 0.5, "animal": 1} if gold == "dog" else {"score": 0.5}

    assert run(words, scorer=scorer).metrics["animal"] == 100
    with pytest.raises(snellen.InputError, match='Return a "score" for every item'):
        run(words, scorer=lambda answer, gold: {gold: 1})


def test_a_file_named_like_a_benchmark_is_scored_as_a_file(cli, words, tmp_path):
    mine = run(shutil.copy(words, tmp_path / "docvqa.jsonl"))
    again = cli("score", mine.id, "--protocol", "standard", "--json").run
    assert (again["id"], again["benchmark"]) == (mine.id, "docvqa.jsonl")
    assert "arXiv" not in cli("show", "--methods").out


@pytest.fixture
def mapping(words, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('path = "words.jsonl"\n[protocol]\nscorer = "contains"\n')
    return path


def test_scoring_by_standard_keeps_a_mappings_protocol(cli, mapping, tmp_path):
    whole, exact = run(mapping), run(mapping, scorer="exact")
    assert (whole.value, exact.value) == (75, 25)
    assert cli("score", exact.id, "--protocol", "standard", "--json").run["id"] == whole.id
    (tmp_path / "away").mkdir()
    moved = mapping.rename(tmp_path / "away" / mapping.name)
    assert "Name your copy" in cli("score", exact.id, "--protocol", "standard").err
    assert cli("score", exact.id, "--protocol", moved, "--json").run["id"] == whole.id


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
@pytest.mark.parametrize(
    "options", [{"scorer": "contains"}, {"protocol": "lmms-eval"}, {"parser": "strict"}]
)
def test_an_export_is_imported_under_its_own_scoring(cli, words, suffix, options):
    first = run(words, **options)
    cli("export", "-o", f"out.{suffix}")
    store = ["--store", "elsewhere"] if suffix == "jsonl" else []
    again = cli("import", f"out.{suffix}", "--benchmark", words, *store, "--json").run
    assert again["metrics"] == first.metrics
    assert again["protocol"]["parser"] == first.protocol.parser


@pytest.mark.parametrize("options", [{"prompt": "digits"}, {"circular": True}])
def test_an_export_keeps_how_its_options_were_shown(cli, tmp_path, options):
    quiz = colour_quiz(tmp_path)
    reply = "2" if "prompt" in options else "B"
    first = snellen.run(quiz, lambda query: reply, quiet=True, **options)
    cli("export", "-o", "out.jsonl")
    again = cli("import", "out.jsonl", "--benchmark", quiz, "--store", "other", "--json").run
    assert again["metrics"] == first.metrics


def test_an_export_that_lacks_its_scoring_warns_of_changed_scores(cli, words):
    run(words, scorer="contains")
    cli("export", "-o", "out.csv")
    outcome = cli("import", "out.csv", "--benchmark", words, "--store", "other")
    assert "with another score than in the file" in outcome.err


def test_two_files_of_one_name_are_named_apart(cli, tmp_path):
    for folder, count in (("a", 4), ("b", 6)):
        (tmp_path / folder).mkdir()
        colour_quiz(tmp_path / folder, count, "test.jsonl")
    runs = cli("run", "a/test.jsonl", "b/test.jsonl", "-m", MODEL, "--json").json["runs"]
    assert [each["benchmark"] for each in runs] == ["a/test", "b/test"]


def test_a_folder_named_like_a_benchmark_is_not_passed_over_in_silence(cli, tmp_path):
    (tmp_path / "eyechart").mkdir()
    rows = [{"question": "What?", "answer": "kites"}]
    (tmp_path / "eyechart" / "benchmark.json").write_text(json.dumps(rows))
    assert "not ./eyechart" in cli("run", "eyechart", "-m", MODEL, "--limit", 1, "--blind").err
    assert run("./eyechart").value == run(Path("eyechart")).value == 100


def test_a_protocol_with_many_repeats_is_read_back(cli, words):
    first = run(words, limit=1, repeats=1001)
    cli("export", "-o", "protocol.toml")
    assert run(words, protocol="protocol.toml").id == first.id


def test_a_protocol_file_keeps_its_parser_when_its_function_is_named_again(cli, words):
    first = run(words, scorer=by_constant, parser="shared")
    cli("export", "-o", "protocol.toml")
    assert run(words, scorer=by_constant, protocol="protocol.toml").id == first.id


def paired(*metrics):
    """Each pair asks one question of two scenes, with the same options and another answer."""
    items = [
        Item(id=str(n), question="Which colour?", options=("red", "blue"), unit=f"pair {n // 2}")
        for n in range(4)
    ]
    cases = tuple(Case(item=item, kind="choice", gold=("AB"[int(item.id) % 2],)) for item in items)
    declared = {"standard": replace(STANDARD, metrics=metrics)} if metrics else {}
    return Benchmark(
        name="pairs", load=lambda wanted: Dataset(cases=cases, source="pairs"), protocols=declared
    )


def test_paired_questions_are_not_taken_for_rotations(cli):
    assert run(paired()).metrics == {"accuracy": 50}
    rotated = run(paired(), circular=True)
    assert (rotated.metrics, len(rotated.items)) == ({"circular": 0, "passes": 50}, 8)
    with pytest.raises(snellen.InputError, match="scores several questions together"):
        run(paired(Metric(units="all")), circular=True)
