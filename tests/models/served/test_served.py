"""Starting and stopping a server, with a small script in place of each engine."""

import json
import os
import signal
import sys
from pathlib import Path

import psutil
import pytest

from snellen.core.errors import InputError
from snellen.models.spec import open_model, parse_spec
from tests.support.commands import colour_quiz, spawn, wait_for
from tests.support.hub_stand_in import stand_in_hub

SCRIPT = Path(__file__).parents[2] / "support/engine_stand_in.py"
MODELS = ["vllm:weights", "sglang:weights", "llamacpp:gguf/a.gguf"]


@pytest.fixture(autouse=True)
def events(tmp_path, monkeypatch):
    """Puts the stand-ins on PATH, and returns a function that lists their events of one kind."""
    monkeypatch.chdir(tmp_path)
    for folder in ("bin", "weights", "gguf", "logs"):
        Path(folder).mkdir()
    for name in ("vllm", "sglang", "llama-server"):
        Path("bin", name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{SCRIPT}" "$@"\n')
        Path("bin", name).chmod(0o755)
    Path("weights/config.json").write_text('{"vision_config": {"size": 1}}')
    for name in ("weights/model.safetensors", "gguf/a.gguf", "gguf/mmproj-a.gguf"):
        Path(name).write_text(name)
    colour_quiz(tmp_path, 4)
    (file := tmp_path / "events").touch()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("STAND_IN_EVENTS", str(file))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "logs"))
    monkeypatch.setattr("tempfile.tempdir", None)

    def of_kind(*kinds):
        told = map(json.loads, file.read_text().split("\n")[:-1])
        return [event for event in told if event["event"] in kinds]

    yield of_kind
    for start in of_kind("start"):  # However a test ends, nothing may be left running.
        wait_for(lambda pids=start["pids"]: not any(map(is_running, pids)))


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def card(model):
    return open_model(parse_spec(model)).card


@pytest.mark.parametrize("model", MODELS)
def test_a_run_starts_one_server_and_a_repeat_or_dry_run_none(cli, events, model):
    assert cli("run", "quiz.jsonl", "-m", model, "--dry-run").status == 0
    assert events("start") == []
    first = cli("run", "quiz.jsonl", "-m", model, "--json")
    assert (first.status, first.run["calls"]["made"]) == (0, 4)
    assert [event["event"] for event in events("start", "stop")] == ["start", "stop"]
    assert not any(request["early"] for request in events("request"))
    assert not list(Path("logs").glob("*.log"))
    for program in Path("bin").iterdir():
        program.unlink()
    assert cli("run", "quiz.jsonl", "-m", model, "--json").run["calls"]["reused"] == 4
    assert len(events("start")) == 1


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (
            'vllm:weights,max_model_len=99,limit_mm_per_prompt={"image": 2},enforce_eager=true,'
            "enable-prefix-caching=false,temperature=0.5",
            "serve HERE/weights --generation-config vllm --max-model-len 99 --limit-mm-per-prompt "
            '{"image":2} --enforce-eager --no-enable-prefix-caching --served-model-name',
        ),
        (
            "sglang:weights,cuda_graph_bs=[1, 2]",
            "serve --model-path HERE/weights --sampling-defaults openai --cuda-graph-bs 1 2 "
            "--served-model-name",
        ),
        (
            "llamacpp:gguf,top_k=5",
            "--model HERE/gguf/a.gguf --top-k 5 --top-p 1.0 --min-p 0.0 --repeat-penalty 1.0 "
            "--mmproj HERE/gguf/mmproj-a.gguf --alias",
        ),
    ],
)
def test_options_become_the_servers_flags(cli, events, model, expected):
    cli("run", "quiz.jsonl", "-m", model, "--limit", 1)
    *arguments, name, _, host, _, _ = events("start")[0]["arguments"]
    assert " ".join(arguments) == expected.replace("HERE", str(Path.cwd()))
    body = events("request")[0]["body"]
    assert (host, body["model"]) == ("127.0.0.1", name)
    assert body["temperature"] == (0.5 if "temperature" in model else 0)


def test_the_identity_is_the_weights_and_the_settings():
    Path("template.jinja").write_text("one")
    model = "vllm:weights,chat_template=template.jinja"
    first = card(model).id
    Path("weights").rename("moved")
    model = model.replace("weights", "moved")
    Path("vllm").mkdir()
    assert card(f"{model},gpu_memory_utilization=0.5,executable=x,start_timeout=9").id == first
    others = [card(f"{model},dtype=half").id, card(f"{model},temperature=1").id]
    others.append(card(model.replace("vllm:", "sglang:")).id)
    for changed in ("template.jinja", "moved/model.safetensors"):
        Path(changed).write_text("two")
        others.append(card(model).id)
    assert len({first, *others}) == 6


def test_every_file_of_a_gguf_model_is_in_its_identity():
    files = ["gguf/b-00001-of-00002.gguf", "gguf/b-00002-of-00002.gguf", "gguf/lora.gguf"]
    for name in files:
        Path(name).touch()
    model = f"llamacpp:{files[0]},mmproj=mmproj-a.gguf,lora_scaled={files[2]}:0.5"
    ids = {card(model).id}
    for name in [*files, "gguf/mmproj-a.gguf"]:
        Path(name).write_text("new")
        ids.add(card(model).id)
    assert len(ids) == 5


def test_two_models_take_turns(cli, events):
    assert cli("run", "quiz.jsonl", "-m", MODELS[0], "-m", MODELS[2]).status == 0
    assert [event["event"] for event in events("start", "stop")] == ["start", "stop"] * 2


def test_keys_proxies_and_unrecorded_flags_dont_reach_the_server(cli, events, monkeypatch):
    private = ["OPENAI_API_KEY", "LLAMA_API_KEY", "HF_TOKEN", "LLAMA_ARG_CTX_SIZE"]
    for name in (*private, "OPENAI_ORG_ID", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.setenv(name, "private-value")
    for name in (proxies := ["http_proxy", "HTTPS_PROXY", "ALL_PROXY"]):
        monkeypatch.setenv(name, "socks5://127.0.0.1:1")  # Snellen refuses to use this kind.
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert cli("run", "quiz.jsonl", "-m", MODELS[2]).status == 0
    assert "private-value" not in str(events("request"))
    env = set(events("start")[0]["env"])
    assert (env & {*private, *proxies}, "CUDA_VISIBLE_DEVICES" in env) == (set(), True)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("fault=dies", ["ended before it was ready", "CUDA out of memory", "with status 3"]),
        ("fault=crashes", ["ended during the run", "a kernel failed", "with status 9"]),
        ("fault=loads,start_timeout=0.5", ["wasn't ready within start_timeout=0.5"]),
        ("fault=other", ["another server took port"]),
    ],
)
def test_a_server_that_fails_is_explained_and_not_started_again(cli, events, options, said):
    outcome = cli("run", "quiz.jsonl", "-m", f"vllm:weights,{options}")
    assert outcome.status != 0
    assert [words for words in said if words not in outcome.err + outcome.out] == []
    assert len(events("start")) <= 1


@pytest.mark.parametrize(
    ("ending", "fault", "event"),
    [
        (signal.SIGINT, "loads", "start"),
        (signal.SIGINT, "hangs", "request"),
        (signal.SIGTERM, "hangs", "request"),
        (signal.SIGKILL, "hangs", "request"),
    ],
)
def test_the_server_and_its_children_end_however_snellen_does(events, ending, fault, event):
    with spawn("run", "quiz.jsonl", "-m", f"vllm:weights,fault={fault}") as process:
        wait_for(lambda: events(event))
        pids = events("start")[0]["pids"]
        assert all(map(is_running, pids))
        process.send_signal(ending)
        assert "Traceback" not in process.communicate()[1]
    wait_for(lambda: not any(map(is_running, pids)))
    assert len(events("stop")) == 1


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("vllm:weights,host=example", "remove the option host"),
        ("vllm:weights,api-key=secret", "remove the option api_key"),
        ("vllm:weights,lora_modules=a=b", "merge the adapter"),
        ("vllm:weights,max_tokens=9", "--max-tokens"),
        ("sglang:weights,start_timeout=soon", "start_timeout"),
        ("vllm:./nowhere", "not a folder"),
        ("llamacpp:gguf/b.gguf", "no such file"),
        ("llamacpp:weights", "no GGUF model"),
        ("llamacpp:gguf,mmproj=b.gguf", "mmproj=b.gguf: no such file"),
    ],
)
def test_a_faulty_model_is_refused_with_the_cause(model, cause):
    with pytest.raises(InputError, match=cause):
        card(model)


def test_a_projector_that_may_be_another_models_is_not_guessed():
    Path("gguf/b.gguf").touch()
    with pytest.raises(InputError, match=r"mmproj=FILE.*Found: mmproj-a\.gguf"):
        card("llamacpp:gguf/b.gguf")
    with pytest.raises(InputError, match=r"choose one model.*a\.gguf, b\.gguf"):
        card("llamacpp:gguf")
    assert not card("llamacpp:gguf/b.gguf,mmproj=false").sees


def test_a_missing_program_is_named_before_any_model_starts(cli, events):
    outcome = cli("run", "quiz.jsonl", "-m", MODELS[0], "-m", f"{MODELS[2]},executable=./absent")
    assert (outcome.status, events("start")) == (2, [])
    assert "executable=./absent: there is no such program" in outcome.err


@pytest.mark.parametrize(
    ("model", "needed"),
    [
        ("llamacpp:lab/m:q8_0", {"m-Q8_0.gguf", "mmproj-m-Q8_0.gguf"}),
        ("vllm:lab/m", {"config.json", "model.safetensors"}),
    ],
)
def test_fetch_takes_a_hub_models_files_for_a_run_offline(cli, monkeypatch, model, needed):
    files = ["README.md", "m-Q8_0.gguf", "m-f16.gguf", "mmproj-m-Q8_0.gguf", "mmproj-m-f16.gguf"]
    with stand_in_hub(monkeypatch, Path("home").absolute()) as hub:
        hub.repos["lab/m"] = {name: name.encode() for name in (*files, "model.safetensors")}
        hub.repos["lab/m"]["config.json"] = Path("weights/config.json").read_bytes()
        online = card(model).id
        assert set(hub.served) <= {"lab/m/config.json"}
        assert cli("fetch", "-m", model).status == 0
        assert set(hub.served) == {f"lab/m/{name}" for name in needed}
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        assert card(model).id == online
        assert cli("run", "quiz.jsonl", "-m", model).status == 0
