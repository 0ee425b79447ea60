import pytest

import snellen
from snellen.analysis.pairs import Change
from snellen.core.protocol import Metric
from snellen.experiments.luck import largest
from tests.support.simulated import noisy_model, quiz


def audit(tmp_path, model, items=32, **options):
    result = snellen.audit(quiz(items), model, store=tmp_path, quiet=True, **options)
    return result.to_dict()["models"][0], result.conclusions[0]


def test_a_spread_that_luck_gives_is_not_called_an_effect(tmp_path):
    for seed in range(3):
        found, said = audit(tmp_path, noisy_model(seed))
        assert found["factors"]["prompt"] > 5
        assert found["range_p_value"] > 0.05
        assert "prompts, a spread that luck could give" in said
        assert "matters" not in said
        assert "it picks" not in said


def test_a_prompt_that_helps_is_named(tmp_path):
    found, said = audit(tmp_path, noisy_model(0, lambda p: 0.95 if "Once more" in p else 0.3))
    assert found["range_p_value"] < 0.01
    assert "(ask-twice) under 5 prompts, so the prompt matters" in said


def test_a_strict_parser_is_no_effect_of_the_prompt(tmp_path):
    plain = noisy_model(0)
    found, said = audit(tmp_path, lambda prompt, images: f"The answer is {plain(prompt, [])}.")
    assert (found["range"][0], found["lowest"]) == (0, "strict")
    assert found["spreads"]["prompt"]["range"][0] > 0
    assert found["range_p_value"] > 0.05
    assert "of the same replies, so the parser matters" in said
    assert "prompt matters" not in said


def test_a_spread_is_not_claimed_if_missing_items_could_undo_it(tmp_path):
    plain = noisy_model(0, lambda prompt: 1)

    def model(prompt, images):
        if "Once more" not in prompt:
            return plain(prompt, images)
        if "[1]" in prompt:
            return "D"
        raise RuntimeError("out of order")

    found, said = audit(tmp_path, model, items=4)
    assert (found["range_p_value"], "matters" in said) == (1, False)


@pytest.mark.parametrize(("p_value", "low", "passes"), [(0.03, 2.0, False), (0.016, 3.0, True)])
def test_the_largest_of_three_gains_gets_a_wider_interval_that_agrees(p_value, low, passes):
    def gain(value, interval, p):
        return Change(difference=value, interval=interval, p_value=p, p_worst=p, complete=True)

    none = gain(0.0, (-15.0, 15.0), 1.0)
    found = largest({"a": none, "b": gain(20.0, (low, 38.0), p_value), "c": none}, Metric())
    assert (found.variant, found.p_corrected) == ("b", pytest.approx(3 * p_value))
    assert found.interval[0] < low
    assert found.interval[1] == pytest.approx(42, abs=0.1)
    assert (found.interval[0] > 0) == passes
