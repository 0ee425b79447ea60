"""The callback, in a real `Trainer` with a tiny model."""

import random

import pytest
import torch
import transformers

import snellen
from snellen.trainer import EvaluationCallback
from tests.support import tiny_models as tiny
from tests.support.commands import colour_quiz
from tests.support.trackers import mlflow_curve, mlflow_runs, tensorboard_curve


def trainer_with(*callbacks, **arguments):
    """Teaches the model to say "red". Dropout makes training depend on the random state."""
    model, processor = tiny.build(tiny.llava)
    for layer in model.model.language_model.layers:
        layer.self_attn.attention_dropout = 0.1
    tokens = processor.tokenizer.encode("assistant: red<end>")
    usual = {"max_steps": 5, "learning_rate": 0.05, "save_strategy": "no", "report_to": []}
    return transformers.Trainer(
        model,
        transformers.TrainingArguments("out", use_cpu=True, disable_tqdm=True, **usual | arguments),
        train_dataset=[{"input_ids": tokens, "labels": tokens}] * 16,
        processing_class=processor,
        callbacks=list(callbacks),
    )


@pytest.fixture
def quiz(tmp_path):
    return colour_quiz(tmp_path, 3)


def test_the_curve_is_in_tensorboard_and_mlflow_and_training_is_unchanged(quiz):
    def scorer(answer, gold):
        random.random(), torch.rand(1)
        return float(answer.strip().startswith("red"))

    callback = EvaluationCallback(
        quiz, every=2, at_start=True, max_tokens=1, scorer=scorer, tag={"lr": 0.05}, quiet=True
    )
    watched = trainer_with(callback, report_to=["tensorboard", "mlflow"], run_name="tune-2")
    watched.train()
    after = random.random()

    curve = [(int(run.tags["step"]), run.value) for run in callback.runs]
    assert [step for step, _ in curve] == [0, 2, 4, 5]
    assert curve[0][1] < curve[-1][1]
    key = f"quiz/{callback.runs[0].metric}"
    assert tensorboard_curve("out/runs/snellen", key) == [(n, pytest.approx(v)) for n, v in curve]
    (trainers_own,) = mlflow_runs().values()
    assert "train_loss" in trainers_own.data.metrics
    assert mlflow_curve(trainers_own, key) == curve
    lows = [run.interval[0] for run in callback.runs]
    assert [value for _, value in mlflow_curve(trainers_own, f"{key}_low")] == lows
    assert [(run.model, run.tags["lr"]) for run in snellen.runs()] == [("tune-2", "0.05")] * 4

    alone = trainer_with()
    alone.train()
    assert random.random() == after
    assert watched.model.training
    pairs = zip(watched.model.parameters(), alone.model.parameters(), strict=True)
    assert all(torch.equal(*pair) for pair in pairs)


def test_by_default_it_follows_the_saves_and_a_failure_stops_no_training(quiz, caplog):
    class LosesTheData(transformers.TrainerCallback):
        def on_save(self, args, state, control, **parts):
            if state.global_step == 4:
                quiz.unlink()

    callback = EvaluationCallback(quiz, method="rank", log_to="mlflow", quiet=True)
    trainer = trainer_with(
        callback, LosesTheData(), save_strategy="steps", save_steps=2, save_only_model=True
    )
    assert trainer.train().global_step == 5
    assert "the evaluation at step 5 failed, and training goes on" in caplog.text
    run = mlflow_runs()["out"]
    assert [step for step, _ in mlflow_curve(run, "quiz/accuracy")] == [2, 4]
    assert run.info.status == "FINISHED"


def test_a_wrong_option_stops_the_job_before_its_first_step(quiz):
    trainer = trainer_with(EvaluationCallback(quiz, limt=2))
    with pytest.raises(snellen.InputError, match='Did you mean "limit"'):
        trainer.train()
    assert trainer.state.global_step == 0


def test_only_the_main_process_evaluates(quiz, tmp_path, monkeypatch):
    monkeypatch.setattr(transformers.Trainer, "is_world_process_zero", lambda self: False)
    callback = EvaluationCallback(quiz, every=1, log_to="tensorboard:tb")
    trainer_with(callback, max_steps=1).train()
    assert callback.runs == []
    assert not {"tb", "snellen-runs"} & {path.name for path in tmp_path.iterdir()}


def test_sharded_weights_are_refused_since_one_process_would_hang(quiz):
    trainer = trainer_with(EvaluationCallback(quiz))
    trainer.model.lm_head.weight.ds_id = 0  # As DeepSpeed's ZeRO-3 marks them.
    with pytest.raises(snellen.InputError, match="split over processes"):
        trainer.train()
