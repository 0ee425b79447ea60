"""`--log-to`, with the real libraries and no network."""

import json
import sys

import pytest

import snellen
from snellen.trackers.points import plain_key
from tests.support import tiny_models as tiny
from tests.support.commands import colour_quiz, right_where
from tests.support.trackers import (
    mlflow_curve,
    mlflow_runs,
    tensorboard_curve,
    tensorboard_events,
)

odd, every = right_where(lambda n: n % 2), right_where(lambda n: True)
ODD, EVERY = f"py:{__name__}:odd,id=1", f"py:{__name__}:every,id=1"


@pytest.fixture
def quiz(tmp_path):
    return colour_quiz(tmp_path, 4)


def test_each_metric_is_logged_with_its_interval_count_and_protocol_at_its_step(cli, quiz):
    import mlflow

    trackers = ["--log-to", "tensorboard:tb", "--log-to", "mlflow:sight"]
    run = cli("run", quiz, "-m", ODD, "--name", "a", "--tag", "step=7", *trackers, "--json").run
    logged = mlflow_runs("sight")["a"]
    low, high = run["interval"]
    wanted = {"accuracy": 50, "accuracy_low": low, "accuracy_high": high, "items": 4, "scored": 4}
    for key, value in wanted.items():
        assert tensorboard_curve("tb", f"quiz/{key}") == [(7, pytest.approx(value))]
        assert mlflow_curve(logged, f"quiz/{key}") == [(7, value)]
    (text,) = tensorboard_events("tb").Tensors("quiz/protocol/text_summary")
    assert text.tensor_proto.string_val == [run["protocol"]["id"].encode()]
    assert logged.data.tags["quiz/protocol"] == run["protocol"]["id"]
    table = mlflow.artifacts.load_dict(f"{logged.info.artifact_uri}/quiz/samples/step-7.json")
    rows = {row[2]: dict(zip(table["columns"], row, strict=True)) for row in table["data"]}
    assert [rows["q1"][key] for key in ("step", "gold", "reply", "score")] == [7, "B", "B", 1]


def test_checkpoints_make_one_curve_in_order_also_if_some_are_on_record(cli, quiz):
    for step in (5, 10):
        tiny.save(tiny.llava, f"out/checkpoint-{step}", seed=step)
    command = ["run", quiz, "--method", "rank", "--json", "-m"]
    cli(*command, "hf:out/checkpoint-10")
    runs = cli(*command, "hf:out/checkpoint-*", "--log-to", "tensorboard:tb").json["runs"]
    assert tensorboard_curve("tb", "quiz/accuracy") == [
        (5, runs[0]["value"]),
        (10, runs[1]["value"]),
    ]


def test_several_models_never_share_a_curve(quiz):
    import mlflow

    def log(*trackers):
        return snellen.evaluate(quiz, [ODD, EVERY], log_to=trackers).runs

    runs = log("tensorboard:tb", "mlflow")
    with mlflow.start_run(run_name="open"):
        log("mlflow")
        assert mlflow_runs()["open"].info.status == "RUNNING"
    logged = mlflow_runs()
    for run in runs:
        name, point = plain_key(run.model), [(0, run.value)]
        assert tensorboard_curve(f"tb/{name}", "quiz/accuracy") == point
        assert mlflow_curve(logged[run.model], "quiz/accuracy") == point
        assert mlflow_curve(logged["open"], f"{name}/quiz/accuracy") == point


def test_protocols_of_one_benchmark_never_share_a_curve(quiz):
    runs = snellen.shift(quiz, ODD, style="blur", log_to="tensorboard:tb").runs
    assert len(runs) == 2
    for run in runs:
        assert tensorboard_curve("tb", f"quiz-{run.protocol.id}/accuracy") == [(0, run.value)]


def test_an_incomplete_run_stays_off_the_curve(quiz):
    snellen.run(quiz, right_where(lambda n: 1 / n), log_to="tensorboard:tb")
    assert "quiz/accuracy" not in tensorboard_events("tb").Tags()["scalars"]
    assert tensorboard_curve("tb", "quiz/incomplete/scored") == [(0, 3)]


def test_wandb_gets_the_open_run_or_else_one_of_its_own(quiz, tmp_path, caplog, request):
    import wandb

    request.addfinalizer(wandb.teardown)
    with wandb.init(settings=wandb.Settings(console="off", x_disable_stats=True)) as training:
        training.log({"loss": 1.0}, step=900)
        run = snellen.run(quiz, ODD, tag={"step": 7}, log_to="wandb")
        assert wandb.run is training
        summary = dict(training.summary)
    assert (summary["snellen/step"], summary["quiz/accuracy"]) == (7, 50)
    assert summary["quiz/accuracy_low"] == run.interval[0]
    assert summary["quiz/protocol"] == run.protocol.id

    snellen.run(quiz, EVERY, log_to="wandb:sight")
    assert wandb.run is None
    tables = tmp_path.glob("wandb/offline-run-*/files/media/table/quiz/samples*")
    scores = [sum(row[-1] for row in json.loads(each.read_text())["data"]) for each in tables]
    assert sorted(scores) == [2, 4]
    assert "failed" not in caplog.text


def test_a_tracker_that_fails_costs_neither_the_result_nor_the_other_trackers(cli, quiz):
    trackers = ["--log-to", f"tensorboard:{quiz}/tb", "--log-to", "tensorboard:tb"]
    outcome = cli("run", quiz, "-m", ODD, *trackers, "--json")
    assert (outcome.status, outcome.run["value"]) == (0, 50)
    assert "logging to tensorboard failed, which changes no result" in outcome.err
    assert tensorboard_curve("tb", "quiz/accuracy") == [(0, 50)]


@pytest.mark.parametrize(
    ("tracker", "message"),
    [("wanb", 'Did you mean "wandb"'), ("tensorboard", "needs a folder"), ("wandb", '".[wandb]"')],
)
def test_a_tracker_that_cant_work_is_refused_before_any_call(
    cli, quiz, tmp_path, monkeypatch, tracker, message
):
    monkeypatch.setitem(sys.modules, "wandb", None)
    outcome = cli("run", quiz, "-m", ODD, "--log-to", tracker)
    assert (outcome.status, message in outcome.err) == (2, True)
    assert not (tmp_path / "snellen-runs").exists()


def test_a_dry_run_logs_nothing_and_says_so(cli, quiz, tmp_path):
    outcome = cli("run", quiz, "-m", ODD, "--log-to", "tensorboard:tb", "--dry-run")
    assert "--log-to has no effect" in outcome.err
    assert not (tmp_path / "tb").exists()
