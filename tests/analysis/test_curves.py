"""Training curves, and whether the best checkpoint can be told from the last."""

import pytest

import snellen
from tests.support.commands import colour_quiz, right_where


def curves(cli, quiz, checkpoints):
    for name, step, right in checkpoints:
        model = right_where(lambda n, right=right: n < right)
        snellen.run(quiz, model, name=name, tag={"step": step}, quiet=True)
    return {curve["name"]: curve for curve in cli("compare", "--json").json["curves"]}


def test_each_training_has_a_curve_and_a_verdict(cli, tmp_path):
    overfit = [("a-1000", 1000, 10), ("a-20", 20, 36), ("a-0", 0, 5)]
    flat = [("run-20", 20, 31), ("run-20", 1000, 30)]
    found = curves(cli, colour_quiz(tmp_path, 40), overfit + flat)
    assert [(p["step"], p["value"]) for p in found["a-*"]["points"]] == [
        (0, 12.5),
        (20, 90),
        (1000, 25),
    ]
    verdicts = {
        n: (c["best_step"], c["difference"], c["best_beats_last"]) for n, c in found.items()
    }
    assert verdicts == {"a-*": (20, 65, True), "run-20": (20, pytest.approx(2.5), False)}
    text = " ".join(cli("compare").out.split())
    assert "run-20 (step 1000)" in text
    assert "the best checkpoint (step 20) can't be told from the last (step 1000)" in text
    assert snellen.load("run-20@20").value == 77.5
    assert len(cli("compare", "run-*", "--json").json["curves"]) == 1
