"""Corpus metrics, medians and metrics where lower is better, from a run to a leaderboard."""

import numpy as np
import pytest
from msgspec.structs import replace

import snellen
from snellen.plugin import Aggregator, CallFailed
from snellen.stats.aggregators import AGGREGATORS
from tests.support.commands import number_in, write_rows

WORDS = ["x" * (2 + n % 7) for n in range(40)]
LETTERS = sum(map(len, WORDS))


def lost_letters(case, answer, scores):
    return abs(len(case.gold[0]) - len(answer or "")), len(case.gold[0])


def ratio(statistics, weights):
    errors, length = (weights @ np.array(statistics)).T
    return errors / length


LOSS = Aggregator(
    statistics=lost_letters,
    combine=ratio,
    extremes=lambda case: ((0, len(case.gold[0])), (len(case.gold[0]),) * 2),
)
CORPUS = 'name = "loss"\naggregator = "loss"\nlower_is_better = true'


def model(name, drops, fails=lambda n: False):
    def reply(prompt, images):
        if fails(n := number_in(prompt)):
            raise CallFailed("too hard")
        return WORDS[n][drops(n) :]

    reply.__name__ = name
    return reply


def perfect(prompt, images):
    return WORDS[number_in(prompt)]


SLOPPY = model("sloppy", lambda n: 1)


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(AGGREGATORS._loaded, "loss", LOSS)
    rows = [
        {"question": f"[{n}] Which word?", "answer": w, "half": n // 20}
        for n, w in enumerate(WORDS)
    ]
    data = write_rows(tmp_path / "words.jsonl", rows)

    def run(model, metric=CORPUS, **options):
        (tmp_path / "p.toml").write_text(f'parser = "raw"\n[[metrics]]\n{metric}\n')
        return snellen.run(data, model, protocol=tmp_path / "p.toml", **options)

    return run


def test_a_corpus_figure_is_no_mean_of_items_and_each_group_has_its_own(run):
    found = run(SLOPPY)
    assert found.value == pytest.approx(100 * 40 / LETTERS)
    assert found.interval[0] < found.value < found.interval[1]
    half = found.groups["half"]["0"]
    assert half["value"] == pytest.approx(100 * 20 / sum(map(len, WORDS[:20])))
    assert found.to_dict()["lower_is_better"] is True
    assert run(SLOPPY, repeats=2, temperature=1).interval == pytest.approx(found.interval)


def test_the_lower_figure_wins_and_is_listed_first(run):
    found = snellen.compare(run(SLOPPY), run(perfect)).to_dict()
    (pair,) = found["pairs"]
    assert pair["difference"] == pytest.approx(100 * 40 / LETTERS)
    assert (pair["winner"], pair["won"], pair["lost"]) == ("py:perfect", 0, 40)
    first = found["leaderboard"][0]
    assert (first["model"], first["overall"]["rank"]) == ("py:perfect", [1, 1])
    assert first["benchmarks"]["words"]["groups"]["half"]["0"]["rank"] == [1, 1]
    assert first["benchmarks"]["words"]["percent"] == 100


@pytest.mark.parametrize("extremes", [LOSS.extremes, None])
def test_missing_items_bound_the_figure_and_win_nothing(run, monkeypatch, extremes):
    monkeypatch.setitem(AGGREGATORS._loaded, "loss", replace(LOSS, extremes=extremes))
    quitter = run(model("quitter", lambda n: 0, lambda n: n >= 20))
    worst = 100 * sum(map(len, WORDS[20:])) / LETTERS if extremes else 100
    assert quitter.bounds == pytest.approx((0, worst))
    found = snellen.compare(quitter, run(SLOPPY)).to_dict()
    assert found["pairs"][0]["winner"] is None
    assert found["leaderboard"][0]["model"] == "py:sloppy"


def test_no_answer_is_the_worst_score_where_lower_is_better(run):
    silent = run(model("silent", lambda n: 99), "lower_is_better = true", parser="shared")
    assert (silent.counts["unreadable"], silent.value) == (40, 100)


def test_a_median_headline_is_compared_as_a_median(run):
    often, seldom = model("often", lambda n: n < 15), model("seldom", lambda n: n < 5)
    runs = [run(each, "median = true") for each in (often, seldom)]
    assert snellen.compare(*runs).pairs[0].difference == runs[0].value - runs[1].value == 0


@pytest.mark.parametrize(
    ("metric", "message"),
    [('aggregator = "los"', "loss|median"), (f'{CORPUS}\nmacro = ["half"]', "can't take")],
)
def test_a_metric_that_cannot_be_computed_is_refused_before_any_call(run, metric, message):
    asked = []
    with pytest.raises(snellen.InputError, match=message):
        run(model("m", asked.append), metric)
    assert not asked


def test_early_stopping_refuses_a_corpus_metric(run, cli):
    run(perfect)
    models = ("-m", f"py:{__name__}:perfect", "-m", f"py:{__name__}:SLOPPY")
    outcome = cli("run", "words.jsonl", *models, "--protocol", "p.toml", "--until-decided")
    assert outcome.status == 2
    assert "a mean of items, and loss isn't" in outcome.err


def test_a_run_opens_without_its_plug_in_and_names_it(run, cli, monkeypatch):
    found = run(SLOPPY)
    monkeypatch.delitem(AGGREGATORS._loaded, "loss")
    outcome = cli("show", found.id)
    assert outcome.status == 0
    assert '"loss" is not installed' in " ".join(outcome.out.split())


def test_an_audit_orders_models_by_the_metrics_direction(run, cli):
    run(perfect)
    models = ("-m", f"py:{__name__}:SLOPPY", "-m", f"py:{__name__}:perfect")
    found = cli("audit", "words.jsonl", *models, "--protocol", "p.toml", "--json").json
    (order,) = found["orders"]
    assert order["a_ahead"] == []
    assert "base" in order["b_ahead"]
