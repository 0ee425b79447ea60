"""`perf/gpu.py` is for a GPU. At a tiny size on the CPU, it is kept working."""

import pytest
import torch

from perf import gpu, random_models
from snellen.models.hf.shared import SharedPath


def test_its_checks_pass_in_bfloat16(capsys):
    assert gpu.main(["--device", "cpu", "--size", "tiny"]) == 0
    assert capsys.readouterr().out.count("\nok ") == 8


def test_its_checks_fail_if_positions_are_wrong(monkeypatch):
    step = SharedPath.step
    monkeypatch.setattr(
        SharedPath,
        "step",
        lambda self, ids, at, *rest, **keep: step(self, ids, at * 0, *rest, **keep),
    )
    built = random_models.build(random_models.gemma3, "tiny")
    checks = gpu.Checks(*built, gpu.TOLERANCES["bfloat16"], gpu.WORKLOADS["tiny"])
    assert not checks.shared_path()[0]
    assert not checks.ranking()[0]


@pytest.mark.parametrize(("name", "billions"), [("Qwen2.5-VL", 4.07), ("Gemma 3", 4.97)])
def test_its_full_models_can_be_built(name, billions, monkeypatch):
    """The published models are smaller by their output layer, which they tie to the embeddings."""
    words = random_models._tokenizer
    monkeypatch.setattr(random_models, "_tokenizer", lambda _, **names: words(300, **names))
    network, _ = random_models.build(gpu.FAMILIES[name], "full", "meta", torch.bfloat16)
    assert network.num_parameters() / 1e9 == pytest.approx(billions, abs=0.01)
