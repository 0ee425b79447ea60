"""`--where`, and few-shot examples that give no answer away."""

import json

import pytest

import snellen
from snellen.plugin import Benchmark, Case, Dataset, Item
from tests.support.commands import colour_quiz, write_rows

ALWAYS_A = f"py:{__name__}:always_a,id=a"


def always_a(prompt, images):
    return "A"


def run(benchmark, **options):
    return snellen.run(benchmark, always_a, id="a", quiet=True, **options)


def ids(found):
    return [item["id"] for item in found.items]


@pytest.fixture
def topics(cli, tmp_path):
    names = ["art", "art, modern", "modern", "Maps"]
    rows = [
        {"id": n, "question": f"Q{n}?", "answer": "A", "topic": names[n % 4], "a=b": f"x={n % 3}"}
        for n in range(24)
    ]
    return write_rows(tmp_path / "topics.jsonl", rows)


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("topic=art", lambda n: n % 4 == 0),
        ("topic=art, modern", lambda n: n % 4 == 1),
        ("topic=art,modern", lambda n: n % 4 in (0, 2)),
        ("Topic=maps,art, modern", lambda n: n % 4 in (1, 3)),
        (["topic=art", "topic=Maps"], lambda n: n % 4 in (0, 3)),
        ({"topic": ["art"], "a=b": "x=0"}, lambda n: n % 12 == 0),
    ],
)
def test_only_the_items_of_the_groups_are_scored(topics, where, kept):
    assert ids(run(topics, where=where)) == [str(n) for n in range(24) if kept(n)]


def test_the_sample_is_taken_from_what_matches_and_one_filter_has_one_id(topics):
    small, large = (run(topics, where="topic=art,Maps", limit=n) for n in (4, 8))
    assert (len(small.items), len(large.items)) == (4, 8)
    assert set(ids(small)) < set(ids(large)) < set(ids(run(topics, where="topic=art,Maps")))
    assert run(topics, where={"topic": ["maps", "art"]}, limit=4).id == small.id


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["topics=art"], "The groups are: a=b, topic"),
        (["topic=arts"], 'The values are: Maps, art, "art, modern", modern'),
        (["topic="], "The values are"),
        (["topic"], "COLUMN=VALUE"),
    ],
)
def test_unknown_columns_and_values_are_refused_with_the_known_ones(cli, topics, flags, said):
    outcome = cli("run", topics, "-m", ALWAYS_A, "--where", *flags)
    assert (outcome.status, said in outcome.err) == (2, True)


def test_a_drawn_benchmark_draws_until_enough_items_match(cli):
    where = ["--where", "family=bar", "--where", "size=7"]
    found = cli("run", "eyechart", "-m", ALWAYS_A, *where, "--limit", 24, "--blind", "--json").run
    assert (list(found["groups"]["family"]), list(found["groups"]["size"])) == (["bar"], ["7"])
    assert found["counts"]["items"] == 24
    never = ["--where", "family=bar", "--where", "task=route", "--limit", 3]
    assert "no item has all of" in cli("run", "eyechart", "-m", ALWAYS_A, *never).err


def test_the_filter_is_in_the_protocol_file_and_the_methods(cli, topics):
    first = run(topics, where="topic=art, modern")
    cli("export", "-o", "protocol.toml")
    assert run(topics, protocol="protocol.toml").id == first.id
    assert ids(run(topics, protocol="protocol.toml", where="topic=art"))[:2] == ["0", "4"]
    assert "only those with topic=art, modern" in cli("show", first.id, "--methods").out


def test_a_unit_stays_whole(cli, caplog):
    items = [
        Item(id=str(n), question=f"{n}?", unit=f"u{n // 2}", groups={"n": (str(n),)})
        for n in range(6)
    ]
    cases = tuple(Case(item=item, kind="text", gold=("x",)) for item in items)
    pairs = Benchmark(name="pairs", load=lambda wanted: Dataset(cases=cases, source="pairs"))
    assert ids(run(pairs, where="n=3")) == ["2", "3"]
    assert "also keeps 1 item" in caplog.text


def test_a_filtered_few_shot_run_reuses_the_whole_runs_replies(cli, tmp_path):
    quiz = colour_quiz(tmp_path)
    run(quiz, shots=2)
    assert run(quiz, shots=2, where="half=first").calls["made"] == 0


@pytest.mark.parametrize("limit", [None, 4])
def test_no_example_repeats_a_scored_question(cli, tmp_path, limit):
    rows = [json.loads(line) for line in colour_quiz(tmp_path, 5).read_text().splitlines()]
    copies = [
        {**row, "id": f"{row['id']}b", "options": row["options"][::-1], "half": "copy"}
        for row in rows
    ]
    asked = []

    def model(query):
        asked.append(str(query.messages).count(query.prompt.partition(" Which")[0][-3:] + " Which"))
        return "A"

    twice = write_rows(tmp_path / "twice.jsonl", rows + copies)
    snellen.run(twice, model, shots=1, limit=limit, quiet=True)
    assert asked == [1] * (limit or 8)


def test_an_example_from_another_split_is_not_a_scored_question(cli):
    def load(wanted):
        numbers = range(6) if wanted.split == "test" else range(1, 8)
        items = [Item(id=str(n), question=f"<{n}>") for n in numbers]
        cases = (Case(item=i, kind="text", gold=("x",), where=wanted.split) for i in items)
        return Dataset(cases=tuple(cases), source="leaky")

    leaky = Benchmark(name="leaky", load=load, splits=("test", "train"), example_split="train")
    seen = []
    found = snellen.run(leaky, lambda query: seen.append(str(query.messages)) or "x", shots=2)
    assert len(found.items) == 6
    assert all("<6>" in each and "<7>" in each for each in seen)
