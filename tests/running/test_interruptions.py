import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import snellen
from tests.support.commands import colour_quiz, number_in, right_letter, spawn, wait_for
from tests.support.openai_server import HANG, OpenAIServer, text_of


@pytest.mark.parametrize("fresh", [(), ("--fresh",)])
@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_resume_sends_only_the_calls_that_were_in_flight(cli, tmp_path, how, status, fresh):
    with OpenAIServer(lambda body: right_letter(text_of(body))) as server:
        healthy = server.respond
        model = f"openai:m,base_url={server.url}"
        command = ("run", colour_quiz(tmp_path, 30), "-m", model, "--concurrency", 4, *fresh)
        if fresh:
            cli(*command)
            server.requests.clear()
        server.respond = lambda body: HANG if number_in(text_of(body)) >= 20 else healthy(body)
        process = spawn(*command)
        wait_for(lambda: len(server.requests) == 24)
        process.send_signal(how)
        _, err = process.communicate()
        assert process.returncode == status
        assert "Traceback" not in err
        counts = cli("show", "--json").run["counts"]
        assert (counts["answered"], counts["pending"]) == (20, 10)
        server.respond = healthy
        run = cli(*command, "--json").run
    assert (run["calls"], run["value"]) == ({"made": 10, "reused": 20}, 100)


def test_100_kills_at_random_moments_lose_only_the_call_in_flight(tmp_path, request):
    quiz, report = colour_quiz(tmp_path, 12), tmp_path / "report.json"
    command = [sys.executable, "-m", "tests.support.killing", quiz, "100", report]
    subprocess.run(command, cwd=request.config.rootpath, check=True, capture_output=True)
    stores = json.loads(report.read_text())
    killed = [each for tries in stores.values() for each in tries[:-1]]
    assert len(killed) >= 100
    assert sum(bool(each["asked"]) for each in killed) >= 10
    for store, tries in stores.items():
        assert tries[-1]["status"] == 0, Path(f"{store}.err").read_text()
        answered = set()
        for each in tries:
            assert answered.isdisjoint(each["asked"])
            answered.update(each["asked"][:-1])
        run = snellen.load(next(Path(store).glob("runs/*.jsonl")).stem, store=store)
        assert (run.value, run.counts["answered"]) == (100, 12)


def test_two_processes_share_one_store(cli, tmp_path):
    with OpenAIServer(lambda body: right_letter(text_of(body))) as server:
        command = ("run", colour_quiz(tmp_path, 60), "-m", f"openai:m,base_url={server.url}")
        processes = [spawn(*command) for _ in range(2)]
        assert [(process.communicate(), process.returncode)[1] for process in processes] == [0, 0]
        outcome = cli(*command, "--json")
    assert len(server.requests) == 60
    assert outcome.run["calls"] == {"made": 0, "reused": 60}
    assert "warning" not in outcome.err


def test_api_runs_need_no_torch_and_hf_names_the_extra(tmp_path):
    script = (
        "import sys; sys.modules.update(torch=None, transformers=None)\n"
        "from snellen.cli.main import main; sys.exit(main(sys.argv[1:]))"
    )
    start = [
        sys.executable,
        "-c",
        script,
        "run",
        colour_quiz(tmp_path, 2),
        "--store",
        tmp_path,
        "-m",
    ]
    with OpenAIServer() as server:
        served = subprocess.run([*start, f"openai:m,base_url={server.url}"], capture_output=True)
    local = subprocess.run([*start, "hf:any/model"], capture_output=True, text=True)
    assert (served.returncode, local.returncode) == (0, 2)
    assert 'pip install ".[local]"' in local.stderr


def test_ctrl_c_does_not_wait_for_a_callable_and_keeps_its_replies(cli, tmp_path):
    (tmp_path / "slow.py").write_text(
        "import pathlib, time\n"
        "def m(prompt, images):\n"
        "    if '[3]' in prompt and not pathlib.Path('stuck').exists():\n"
        "        pathlib.Path('stuck').touch()\n"
        "        time.sleep(500)\n"
        "    return 'A'\n"
    )
    command = ("run", colour_quiz(tmp_path, 4), "-m", "py:slow.py:m,id=1", "--json")
    process = spawn(*command)
    wait_for((tmp_path / "stuck").exists)
    process.send_signal(signal.SIGINT)
    _, err = process.communicate(timeout=100)
    assert (process.returncode, "Traceback" in err) == (130, False)
    assert cli(*command).run["calls"] == {"made": 1, "reused": 3}
