import pytest
from msgspec.structs import replace

from snellen.asking.requests import preamble, requests
from snellen.benchmarks.catalogue import find_benchmark
from snellen.core.call import Call, Reply
from snellen.core.result import Result
from snellen.results.figures import by_group, figure, group_figure
from snellen.scoring.assess import Assessor
from tests.support.hub_copies import ROWS, SECRET

PROTOCOLS = [(name, each) for name in ROWS for each in find_benchmark(name).all_protocols]
GENERATING = [(n, p) for n, p in PROTOCOLS if find_benchmark(n).all_protocols[p].method != "rank"]
FULL_MARKS = {"mme": 400, "ocrbench": 1000}  # The copy of MME has two categories.


def results(plan, reply):
    assessor = Assessor(replace(plan.protocol, rubric=None))  # By the rules, with no judge.
    calls = (Call(key="", at=0, reply=Reply(text=reply(case))) for case in plan.cases)
    pairs = zip(plan.cases, calls, strict=True)
    return assessor.with_guesses([Result(c, (assessor.assess(c, "", call),)) for c, call in pairs])


def figures(plan, reply):
    scored = results(plan, reply)
    found = {metric.name: figure(scored, metric, plan.protocol) for metric in plan.protocol.metrics}
    return {name: round(each.value, 2) for name, each in found.items() if each}


def right_but(*wrong):
    return lambda case: "" if case.item.id in wrong else case.gold[0]


@pytest.mark.parametrize(("name", "protocol"), GENERATING)
def test_the_gold_answer_earns_full_marks(name, protocol, plan):
    made = plan(name, protocol)
    scored = results(made, lambda c: made.protocol.prompt.answer.replace("{answer}", c.gold[0]))
    assert {(result.status, result.score()) for result in scored} == {("answered", 1.0)}
    headline = figure(scored, made.protocol.metrics[0], made.protocol)
    assert headline.value == pytest.approx(FULL_MARKS.get(name, 100))


@pytest.mark.parametrize(("name", "protocol"), GENERATING)
def test_an_empty_reply_earns_nothing_but_a_labelled_guess(name, protocol, plan):
    made = plan(name, protocol)
    scored = results(made, lambda case: "")
    assert {result.status for result in scored} == {"unreadable"}
    assert not any(result.score() for result in scored if not result.shown.guessed)
    assert any(result.shown.guessed for result in scored) == (made.protocol.guess != "never")
    assert protocol != "standard" or made.protocol.guess == "never"


@pytest.mark.parametrize(("name", "protocol"), PROTOCOLS)
def test_no_column_that_gives_the_answer_away_reaches_an_item_or_request(name, protocol, plan):
    made = plan(name, protocol)
    before = preamble(made.protocol, made.examples)
    asked = [(case.item, requests(case.item, made.protocol, before)) for case in made.cases]
    assert SECRET not in repr(asked)


def test_mme_adds_up_questions_and_pairs_by_category(plan):
    made = plan("mme")
    found = figures(made, right_but(made.cases[0].item.id))
    assert found == {"total": 250, "perception": 50, "cognition": 200, "accuracy": 75}


def test_mmbench_gives_the_circular_and_both_vanilla_figures(plan):
    found = figures(plan("mmbench"), right_but("2000008"))
    assert found == {"circular": 50, "passes": 80, "vanilla": 100}


def test_cv_bench_weighs_sources_and_halves_alike_but_not_under_lmms_eval(plan):
    assert figures(plan("cv-bench"), right_but("0")) == {"accuracy": 75, "2d": 50, "3d": 100}
    assert figures(plan("cv-bench", "lmms-eval"), right_but("0"))["accuracy"] == 80


def test_seed_bench_2_plus_is_the_mean_of_its_categories(plan):
    made = plan("seed-bench-2-plus")
    assert figures(made, right_but("2")) == {"accuracy": 50}
    assert figures(plan("seed-bench-2-plus", "vlmevalkit"), right_but("2")) == {"accuracy": 66.67}
    types = by_group(results(made, right_but("2")))["type"]
    marked = [name for name in types if group_figure(types[name], made.protocol).few_answered]
    assert marked == ["road map"]


def test_mmstar_is_a_mean_of_abilities_only_under_lmms_eval(plan):
    assert figures(plan("mmstar"), right_but("0")) == {"accuracy": 66.67}
    assert figures(plan("mmstar", "lmms-eval"), right_but("0")) == {"accuracy": 50}


def test_an_official_meta_task_of_mmt_bench_is_the_mean_of_its_subtasks(plan):
    found = figures(plan("mmt-bench", "official"), right_but("2"))
    assert found == {"accuracy": 66.67, "visual_recognition": 50}


def test_saying_yes_to_all_of_pope_has_full_recall_and_half_precision(plan):
    found = figures(plan("pope"), lambda case: "Yes")
    assert found == {"f1": 66.67, "accuracy": 50, "precision": 50, "recall": 100}
