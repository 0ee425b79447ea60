import json
from pathlib import Path

import pytest

import snellen
from snellen.store.labels import add_label
from snellen.store.reflections import Reflection, write_reflections
from tests.support.commands import colour_quiz, number_in, right_where, write_rows
from tests.support.kinds import run_kind
from tests.support.raters import Simulation


@pytest.fixture
def run(cli, tmp_path):
    data = colour_quiz(tmp_path, 12)
    return lambda model, **options: snellen.run(data, model, quiet=True, **options)


def test_planted_wrong_keys_come_first_with_the_true_answer(tmp_path):
    made = Simulation(tmp_path)
    runs = [made.run(f"m{n}", made.answers(x)) for n, x in enumerate((0.9, 0.85, 0.8, 0.7, 0.6))]
    assert made.found(snellen.review(runs).suspects) >= 27


def test_near_copies_of_a_weak_model_share_one_vote_and_dont_outvote_better_ones(tmp_path):
    made = Simulation(tmp_path)
    good = [made.run(f"good{n}", made.answers(0.85)) for n in range(3)]
    weak = made.answers(0.6)
    copies = [made.run(f"copy{n}", made.near_copy(weak)) for n in range(6)]
    found = snellen.review(good, copies)
    assert [len(each.near_copies) for each in found.models] == [0] * 3 + [5] * 6
    assert made.found(found.suspects) >= 25
    alone = snellen.review(good, copies[0]).independent_models
    assert found.independent_models == pytest.approx(alone, abs=0.1)


def test_most_of_the_first_suspects_are_those_that_repope_corrected(cli, shared):
    folder = shared / "data/recorded/repope"
    imported = ["--benchmark", folder / "questions.jsonl", "--json"]
    ids = [cli("import", file, *imported).run["id"] for file in sorted(folder.glob("llava*"))]
    wrong = {json.loads(line)["id"] for line in (folder / "corrected.jsonl").open()}
    found = cli("review", *ids, "--json").json
    assert sum(each["id"] in wrong for each in found["suspects"][:100]) >= 60
    assert found["health"]["duplicates"] == []
    assert len(found["health"]["none_right"]) == 141
    scored = cli("score", ids[0], "--corrections", folder / "corrected.jsonl", "--json")
    assert (scored.run["counts"]["items"], scored.run["calls"]["made"]) == (2162 - 173, 0)
    assert scored.json["order"][0]["order_changed"]


def test_open_answers_agree_by_meaning(cli):
    rows = [{"id": n, "question": f"[{n}] Which sum?", "answer": n + 10} for n in range(12)]
    data = write_rows(Path("sums.jsonl"), rows)

    def model(three):
        return lambda prompt, images: three if (n := number_in(prompt)) == 3 else str(n + 10)

    runs = [snellen.run(data, model(each), quiet=True) for each in ("7", "seven", "7.0")]
    (suspect,) = snellen.review(runs).suspects
    assert (suspect.id, suspect.suggested, suspect.for_suggested) == ("3", "7", 3)


def test_a_sure_likelihood_counts_for_more_than_an_unsure_one(run):
    def model(query):
        raise AssertionError

    def rank(query):
        n = number_in(query.prompt)
        right, wrong = {2: (-1.2, -0.4), 7: (-9, -0.01)}.get(n, (-0.01, -9))
        by_text = {
            ("red", "green", "blue", "yellow")[(n + k) % 4]: x
            for k, x in enumerate((right, wrong, -20, -20))
        }
        return [by_text[text.strip()] for text in query.continuations]

    model.rank = rank
    assert [each.id for each in snellen.review(run(model, method="rank")).suspects] == ["q7", "q2"]


def test_flags_come_first_and_a_disputed_key_moves_up(run):
    found = run(right_where(lambda n: n not in (1, 5)))
    assert [each.id for each in snellen.review(found).suspects] == ["q1", "q5"]
    reflection = Reflection(item="q5", text="The key is wrong.", sort="disputes")
    write_reflections(found.store, found.id, [(found.results[5], reflection)], 1.0)
    add_label(found.store, found.id, "q8", None, True)
    suspects = snellen.review(found).suspects
    assert [(s.id, s.suggested) for s in suspects] == [("q8", None), ("q5", "C"), ("q1", "C")]


def test_the_health_names_easy_hard_inverted_and_blind_items(cli, run):
    wrong = ({11, 10}, {11, 9, 8, 7}, {11, 6, 5, 4, 3, 9})
    runs = [run(right_where(lambda n, own=own: n not in own)) for own in wrong]
    runs.append(run(right_where(lambda n: n == 2), blind=True))
    outcome = cli("review", *(each.id for each in runs), "--json").json
    health = outcome["health"]
    assert (health["all_right"], health["none_right"]) == (["q0", "q1", "q2"], ["q11"])
    assert health["inverted"][0]["id"] == "q10"
    assert (health["blind"]["right"], health["blind"]["by_chance"]) == (["q2"], 3)
    assert len(outcome["models"]) == 3
    assert not health["positions"][0]["uneven"]
    assert [each["items_needed"] > 12 for each in health["separation"]] == [True, True]
    text = " ".join(cli("review", runs[2].id).out.split())
    assert all(x in text for x in ("flatters", "only 1 distinct model", "are weak here"))


def test_duplicates_and_uneven_positions_are_named(cli):
    rows = [{"question": f"Q{n}?", "options": ["x", "y", "z"], "answer": "A"} for n in range(20)]
    data = write_rows(Path("d.jsonl"), [*rows, rows[0] | {"answer": "B"}])
    health = snellen.review(snellen.run(data, lambda p, i: "A", quiet=True)).to_dict()["health"]
    assert [each["same_gold"] for each in health["duplicates"]] == [False]
    assert health["positions"][0]["counts"] == {"A": 20, "B": 1, "C": 0}
    assert health["positions"][0]["uneven"]


def test_runs_of_two_benchmarks_or_none_are_refused(cli, run):
    data = write_rows(Path("other.jsonl"), [{"question": "Q?", "answer": "a"}])
    other = snellen.run(data, lambda p, i: "a", quiet=True)
    assert "one benchmark" in cli("review", run(right_where(bool)).id, other.id).err
    assert cli("review").status == 2


TAGS = [f"tag{n}" for n in range(30)]


@pytest.mark.parametrize(
    ("kind", "gold", "right", "others", "columns"),
    [
        ("set", ["tag1"], "tag1", ["tag1, tag2", "tag2, tag1", "Tag2, tag1"], {"options": TAGS}),
        (
            "fields",
            {"a": "x", "b": "1"},
            '{"a": "x", "b": 1}',
            ['{"a": "x", "b": 2}', '{"b": 2, "a": "x"}', '{"a": "X", "b": "2.00"}'],
            {},
        ),
    ],
)
def test_one_disputed_part_of_an_answer_makes_a_suspect(
    tmp_path, kind, gold, right, others, columns
):
    runs = [
        run_kind(tmp_path, [gold] * 8, [*[right] * 7, each], columns=columns, kind=kind, id=each)
        for each in others
    ]
    found = snellen.review(runs)
    (suspect,) = found.suspects
    assert (suspect.id, suspect.for_suggested) == (runs[0].results[7].case.item.id, 3)
    assert [each.agreement for each in found.models] == [87.5] * 3
    assert len(found.health.all_right) == 7


def test_guessing_among_classes_is_allowed_for(tmp_path):
    golds = ["cat", "dog"] * 4
    runs = [
        run_kind(tmp_path, golds, ["cat"] * 8, kind="class", id=name, blind=name == "blind")
        for name in ("a", "b", "blind")
    ]
    found = snellen.review(runs)
    assert (len(found.health.blind.right), found.health.blind.by_chance) == (4, 4)
    assert {each.suggested for each in found.suspects} == {"cat"}
