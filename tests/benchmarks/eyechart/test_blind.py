"""Nothing but the picture tells the right answer."""

from collections import Counter, defaultdict
from difflib import SequenceMatcher

import pytest
from scipy.stats import binomtest

from snellen.benchmarks.builtin.eyechart import draw
from snellen.benchmarks.builtin.eyechart.plan import FAMILIES
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_the_right_option_changes_the_scene_but_never_the_text(family):
    for task in family.tasks:
        for n in range(50):
            puzzles = [family.make_puzzle(task, SeededRandom(n), right) for right in range(4)]
            assert len({(puzzle.question, puzzle.options) for puzzle in puzzles}) == 1
            assert len({repr((puzzle.scene, puzzle.second)) for puzzle in puzzles}) == 4


@pytest.fixture(scope="module")
def cases():
    return draw(0, 8000).cases


def answer(case):
    return case.item.options["ABCD".index(case.gold[0])]


def magnitude(option):
    return int(option) if option.isdigit() else option


def likeness(a, b):
    return SequenceMatcher(None, a.lower(), b.lower()).quick_ratio()


def leaks(cases, guess):
    """The families and tasks on which `guess` is plainly better or worse than chance."""
    hits = defaultdict(list)
    for case in cases:
        (family,), (task,) = case.item.groups["family"], case.item.groups["task"]
        hit = guess(case.item) == answer(case)
        for key in ("all", family, f"{family} {task}"):
            hits[key].append(hit)
    return [key for key, own in hits.items() if binomtest(sum(own), len(own), 0.25).pvalue < 1e-4]


GUESSES = {
    "first": lambda item: item.options[0],
    "longest": lambda item: max(item.options, key=len),
    "shortest": lambda item: min(item.options, key=len),
    "lowest": lambda item: min(item.options, key=magnitude),
    "second lowest": lambda item: sorted(item.options, key=magnitude)[1],
    "second highest": lambda item: sorted(item.options, key=magnitude)[2],
    "highest": lambda item: max(item.options, key=magnitude),
    "roundest": lambda item: max(item.options, key=lambda option: option[-1] in "05"),
    "like the question": lambda item: max(item.options, key=lambda o: likeness(o, item.question)),
    "like the others": lambda item: max(
        item.options, key=lambda option: sum(likeness(option, other) for other in item.options)
    ),
}


@pytest.mark.parametrize("name", GUESSES)
def test_a_rule_of_thumb_scores_at_chance(cases, name):
    assert leaks(cases, GUESSES[name]) == []


@pytest.mark.parametrize("key", [lambda item: item.question, lambda item: item.groups["task"]])
def test_the_answers_of_another_seed_teach_nothing(cases, key):
    seen = Counter((key(case.item), answer(case)) for case in draw(1, 8000).cases)
    assert leaks(cases, lambda item: max(item.options, key=lambda o: seen[key(item), o])) == []


def test_a_leak_in_one_task_would_be_found(cases):
    told = {case.item.id: answer(case) for case in cases if case.item.groups["task"] == ("trend",)}
    assert "line trend" in leaks(cases, lambda item: told.get(item.id, item.options[0]))


def test_no_option_is_repeated_or_named_in_its_question(cases):
    for case in cases:
        assert len(set(case.item.options)) == 4
        assert not set(case.item.options) & set(case.item.question.rstrip("?").split())
