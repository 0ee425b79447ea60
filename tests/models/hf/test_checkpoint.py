"""Finding, identifying and loading a model by its name."""

import json
import os
import shutil
import subprocess
import sys
import time
import warnings

import peft
import pytest
import safetensors.torch

from snellen.core.errors import InputError
from snellen.core.model import ModelSpec
from snellen.models import hf
from snellen.models.hf import from_loaded, from_spec
from tests.support import tiny_models as tiny
from tests.support.tiny_models import answers, asking, noise


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tiny.save(tiny.llava, tmp_path / "model")


def model_at(name, **options):
    return from_spec(ModelSpec("hf", str(name), options))


def test_a_folder_answers_as_the_model_that_was_saved_and_prints_nothing(folder, capfd):
    requests = [asking(noise(1), "?")]
    capfd.readouterr()
    assert answers(model_at(folder), requests) == answers(
        from_loaded(*tiny.build(tiny.llava)), requests
    )
    assert capfd.readouterr() == ("", "")


def test_the_identity_leaves_out_what_changes_no_reply(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "README.md").write_text("Notes.")
    (copy / "trainer_state.json").write_text("{}")
    same = model_at(copy, device="cpu", batch_size=3, dtype="float32").card
    assert same.id == model_at(folder, device="cpu").card.id
    assert (same.label, same.concurrency) == (f"hf:{copy},dtype=float32", 6)


def test_the_identity_follows_every_file_and_option_that_changes_a_reply(folder):
    options = [{}, {"dtype": "bfloat16"}, {"do_normalize": False}, {"size": {"shortest_edge": 40}}]
    ids = [model_at(folder, device="cpu", **each).card.id for each in options]
    tiny.save(tiny.llava, folder, seed=1)
    ids.append(model_at(folder).card.id)
    for name in ("chat_template.jinja", "processor_config.json", "config.json", "tokenizer.json"):
        (folder / name).write_text((folder / name).read_text() + " ")
        ids.append(model_at(folder).card.id)
    assert len(set(ids)) == len(ids)


def test_a_remembered_digest_is_dropped_though_size_and_mtime_stay(folder, tmp_path, monkeypatch):
    weights = folder / "extra.bin"
    weights.write_bytes(b"a" * 2**21)
    later = time.time() + 60
    monkeypatch.setattr(time, "time", lambda: later)
    before, stat = model_at(folder).card.id, weights.stat()
    assert len(list((tmp_path / "cache/snellen/digests").iterdir())) == 1
    assert model_at(folder).card.id == before
    while weights.stat().st_ctime_ns == stat.st_ctime_ns:
        weights.write_bytes(b"b" * 2**21)
        os.utime(weights, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert model_at(folder).card.id != before


def test_weights_replaced_after_the_card_was_made_are_refused(folder):
    model = model_at(folder)
    tiny.save(tiny.llava, folder, seed=1)
    (error,) = answers(model, [asking("?")])
    assert isinstance(error, InputError)
    assert "changed during the run" in str(error)


def test_a_checkpoint_that_lacks_weights_is_refused(folder):
    weights = safetensors.torch.load_file(folder / "model.safetensors")
    kept = {name: weight.clone() for name, weight in weights.items() if "q_proj" not in name}
    safetensors.torch.save_file(kept, folder / "model.safetensors")
    (error,) = answers(model_at(folder), [asking("?")])
    assert isinstance(error, InputError)
    assert "would answer at random" in str(error)


def test_a_checkpoints_own_code_runs_only_on_request(tmp_path):
    folder = tiny.save(tiny.llama, tmp_path)
    config = json.loads((folder / "config.json").read_text())
    config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "own.py").write_text("raise SystemExit")
    (error,) = answers(model_at(folder), [asking("?")])
    assert isinstance(error, InputError)
    assert "trust_remote_code=true" in str(error)


def test_an_adapter_changes_replies_and_identity(folder, tmp_path):
    network, processor = tiny.build(tiny.llava)
    config = peft.LoraConfig(target_modules=["v_proj"], init_lora_weights=False, lora_alpha=64)
    adapted = peft.get_peft_model(network, config)
    adapted.save_pretrained(tmp_path / "lora")
    model, base = model_at(folder, adapter=str(tmp_path / "lora")), model_at(folder)
    requests = [asking(noise(1), "?")]
    replies = answers(model, requests)
    assert replies == answers(from_loaded(adapted, processor), requests) != answers(base, requests)
    assert model.card.id != base.card.id

    with pytest.raises(InputError, match="hf:BASE,adapter="):
        model_at(tmp_path / "lora")
    other = model_at(tiny.save(tiny.llama, tmp_path / "text"), adapter=str(tmp_path / "lora"))
    with warnings.catch_warnings(action="ignore"):
        (error,) = answers(other, requests)
    assert "not an adapter for this model" in str(error)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dtpye": "float32"}, 'Did you mean "dtype"'),
        ({"do_normalise": False}, 'Did you mean "do_normalize"'),
        ({"dtype": "bf16"}, 'Did you mean "bfloat16"'),
        ({"device": "gpu"}, "unknown device"),
        ({"trust_remote_code": "no"}, "trust_remote_code"),
        ({"batch_size": 0}, "at least 1"),
        ({"revision": "main"}, "no revision"),
        ({"chat_template": "absent.jinja"}, "must name a Jinja file"),
        ({"adapter": "./absent"}, "not a folder"),
    ],
)
def test_a_bad_option_is_refused_before_any_request(folder, options, message):
    with pytest.raises(InputError, match=message):
        model_at(folder, **options)


@pytest.mark.parametrize("options", [{"size": "big"}, {"device": "cuda:99"}])
def test_a_bad_value_stops_the_run_rather_than_failing_each_item(folder, options):
    (error,) = answers(model_at(folder, **options), [asking(noise(1), "?")])
    assert isinstance(error, InputError)


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"has no config\.json"):
        model_at(tmp_path)


def test_without_torch_the_extra_is_named(monkeypatch):
    monkeypatch.setattr(hf.util, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r'pip install "\.\[local\]"'):
        model_at("any/model")


OFFLINE = """
import json, pathlib, sys
from snellen.core.errors import InputError
from snellen.core.model import ModelSpec
from snellen.models.hf import from_spec

model = from_spec(ModelSpec("hf", "lab/tiny", {"device": "cpu", "do_normalize": True}))
try:
    from_spec(ModelSpec("hf", "lab/absent"))
except InputError as error:
    missing = str(error)
heavy = sorted({"torch", "transformers"} & sys.modules.keys())
pathlib.Path(sys.argv[1]).write_text("b" * 40)
from tests.support.tiny_models import answers, asking
print(json.dumps([model.card.identity, missing, heavy, answers(model, [asking("?")])[0].text]))
"""


def test_offline_a_card_needs_no_torch_and_its_own_commit_is_loaded(tmp_path, pytestconfig):
    repository = tmp_path / "models--lab--tiny"
    for seed, letter in enumerate("ab"):
        tiny.save(tiny.llava, repository / "snapshots" / (letter * 40), seed)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("a" * 40)
    output = subprocess.check_output(
        [sys.executable, "-c", OFFLINE, repository / "refs/main"],
        env={**os.environ, "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"},
        cwd=pytestconfig.rootpath,
    )
    identity, missing, heavy, text = json.loads(output)
    assert (identity["name"], identity["commit"]) == ("lab/tiny", "a" * 40)
    assert "neither a folder nor in the cache" in missing
    assert heavy == []
    assert text == answers(from_loaded(*tiny.build(tiny.llava)), [asking("?")])[0].text
