"""Workers on a real Ray cluster of two nodes, both on this machine."""

import asyncio
import json
import os
import signal
import socket
import sys
import threading
from collections import Counter, defaultdict
from pathlib import Path

import psutil
import pytest
import ray
from ray.cluster_utils import Cluster

import snellen
from snellen.core.call import Reply
from snellen.core.errors import CallFailed, ModelStopped
from snellen.core.model import ModelCard
from snellen.models.pool import workers as worker_pool
from snellen.models.pool.cluster import on_this_machine_only
from snellen.models.pool.model import PooledModel
from tests.support import tiny_models
from tests.support.commands import colour_quiz, spawn, wait_for
from tests.support.hosted import asking

SEEING = """
import hashlib, json, os, pathlib, time
from pool_helper import letter

def answer(prompt, images):
    seen = hashlib.md5(images[0].tobytes()).hexdigest()
    if "RAY_RAYLET_PID" in os.environ:
        folder = pathlib.Path(__file__).parent
        mark = [os.getppid(), seen, os.environ["OMP_NUM_THREADS"]]
        with open(folder / f"{os.getpid()}.log", "a") as log:
            log.write(json.dumps(mark) + "\\n")
        print("noise")
        while (folder / "hold").exists():
            time.sleep(0.02)
    return f"Answer: {letter(seen + prompt)}"
"""


@pytest.fixture(scope="module")
def cluster():
    with on_this_machine_only(), pytest.MonkeyPatch.context() as patch:
        patch.delenv("OMP_NUM_THREADS", raising=False)
        nodes = Cluster(initialize_head=True, head_node_args={"include_dashboard": False})
        try:
            nodes.add_node()
            yield nodes
        finally:
            nodes.shutdown()


@pytest.fixture
def seeing(tmp_path, monkeypatch):
    """A model whose modules are on no worker's path. It logs where it ran, and can be held up."""
    folder = tmp_path / "code"
    folder.mkdir()
    (folder / "pool_helper.py").write_text("letter = lambda text: 'ABCD'[sum(text.encode()) % 4]")
    (folder / "model.py").write_text(SEEING)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.delitem(sys.modules, "pool_helper", raising=False)
    return folder, f"py:{folder}/model.py:answer,id=1"


def logs(folder):
    return {
        int(path.stem): [json.loads(line) for line in path.read_text().splitlines()]
        for path in folder.glob("*.log")
    }


def test_a_node_killed_in_mid_run_loses_nothing_and_changes_nothing(cluster, seeing, cli):
    folder, model = seeing
    quiz = colour_quiz(Path.cwd(), 12)
    command = ("run", quiz, "-m", model, "--circular", "--max-pixels", 100, "--json")
    alone = cli(*command, "--store", "alone").run
    (folder / "hold").touch()

    def kill_a_node():
        try:
            wait_for(lambda: len(logs(folder)) == 2)
            cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
        finally:
            (folder / "hold").unlink()

    killer = threading.Thread(target=kill_a_node)
    killer.start()
    outcome = cli(*command, "--ray", cluster.address)
    killer.join()
    cluster.add_node()

    assert outcome.status == 0
    assert len({lines[0][0] for lines in logs(folder).values()}) == 2  # one on each node
    for key in ("id", "model", "identity", "protocol", "value", "counts", "calls", "notes"):
        assert outcome.run[key] == alone[key]
    assert alone["notes"]
    assert snellen.load().items == snellen.load(store="alone").items


def test_an_images_requests_go_to_one_worker_with_its_share_of_threads(cluster, seeing, cli):
    folder, model = seeing
    (folder / "hold").touch()
    release = threading.Thread(
        target=lambda: (wait_for(lambda: len(logs(folder)) == 2), (folder / "hold").unlink())
    )
    release.start()
    quiz = colour_quiz(Path.cwd(), 12)
    outcome = cli("audit", quiz, "-m", model, "--ray", cluster.address, "--workers", 2, "--json")
    release.join()
    workers = defaultdict(set)
    for worker, lines in logs(folder).items():
        for _, image, threads in lines:
            workers[image].add((worker, threads))
    assert len(outcome.json["runs"]) > 4
    assert [len(each) for each in workers.values()] == [1] * 12
    assert sorted(threads for _, threads in set().union(*workers.values())) == ["1", "1"]


def test_one_item_for_two_workers_and_a_repeat_that_starts_nothing(cluster, tmp_path, monkeypatch):
    quiz, driver = colour_quiz(tmp_path, 1), os.getpid()
    options = {"id": "1", "workers": 2, "ray": cluster.address, "store": tmp_path}

    def elsewhere(prompt, images):
        return "B" if os.getpid() == driver else "A"

    assert snellen.run(quiz, elsewhere, **options).value == 100
    assert not ray.is_initialized()
    monkeypatch.delattr(ray, "init")
    assert snellen.run(quiz, elsewhere, **options).calls == {"made": 0, "reused": 1}


def test_a_checkpoint_on_workers_answers_as_in_one_process(cluster, tmp_path, cli):
    tiny_models.save(tiny_models.llava, tmp_path / "tiny")
    Path("mine.jinja").write_text("hello " + tiny_models.template())
    model = "hf:tiny,chat_template=mine.jinja"
    command = ("run", colour_quiz(tmp_path, 6), "-m", model, "--max-tokens", 5, "--json")
    alone = cli(*command, "--store", "alone").run
    pooled = cli(*command, "--ray", cluster.address, "--workers", 1).run
    assert (pooled["id"], pooled["model"], pooled["complete"]) == (alone["id"], model, True)
    assert snellen.load().items == snellen.load(store="alone").items


def ask_pool(cluster, texts, workers, *, dies_loading=False):
    """Of workers that take four requests at once, and die of the word poison."""

    class Fragile:
        device = "cpu"
        card = ModelCard(label="fragile", identity={}, concurrency=4)

        async def make(self, gpus):
            return os._exit(1) if dies_loading else self

        async def answer(self, request):
            (text,) = request.messages[0].content
            await asyncio.sleep(0.1 if text == "poison" else 0.3)
            return os._exit(1) if text == "poison" else Reply(text=text)

    async def ask():
        pool = PooledModel(Fragile.card, Fragile, workers, cluster.address, own_dtype=True)
        try:
            asked = (pool.answer(asking(text)) for text in texts)
            return await asyncio.gather(*asked, return_exceptions=True)
        finally:
            await pool.close()

    return asyncio.run(ask())


def test_a_request_that_kills_its_worker_twice_fails_alone(cluster, caplog):
    first, failed, *rest = ask_pool(cluster, ["a", "poison", "b", "c", "d"], workers=1)
    assert [reply.text for reply in (first, *rest)] == ["a", "b", "c", "d"]
    assert isinstance(failed, CallFailed)
    assert "died twice" in str(failed)
    assert caplog.text.count("a worker died") == 2


def test_a_model_that_kills_every_worker_is_stopped(cluster, monkeypatch):
    monkeypatch.setattr(worker_pool, "MAX_CRASHES", 1)
    outcomes = ask_pool(cluster, ["poison"] * 6, workers=1)
    assert Counter(map(type, outcomes)) == {CallFailed: 1, ModelStopped: 5}


def test_workers_that_die_while_loading_stop_the_model_and_blame_no_item(cluster):
    (outcome,) = ask_pool(cluster, ["a"], workers=1, dies_loading=True)
    assert isinstance(outcome, ModelStopped)
    assert "no worker can start" in str(outcome)


def test_a_model_that_cannot_load_on_the_workers_is_bad_input(cluster, cli):
    Path("m.py").write_text(f"import os\nassert os.getpid() == {os.getpid()}, 'no key'\nf = max")
    outcome = cli("run", colour_quiz(Path.cwd()), "-m", "py:m.py:f", "--ray", cluster.address)
    assert outcome.status == 2
    assert "no worker can start" in outcome.err
    assert "no key" in outcome.err


def test_a_full_cluster_stops_the_model_and_the_programs_connection_stays(
    cluster, tmp_path, monkeypatch
):
    monkeypatch.setattr(worker_pool, "PLACEMENT_TIMEOUT", 0.5)
    ray.init(cluster.address)
    try:
        assert ray.util.placement_group([{"CPU": 1}] * 2).wait(60)
        run = snellen.run(colour_quiz(tmp_path), lambda query: "A", workers=2, store=tmp_path)
        assert run.counts["pending"] == 10
        assert "no node has had room" in run.to_dict()["stopped"]
        assert ray.is_initialized()
    finally:
        ray.shutdown()


def test_an_address_with_no_cluster_is_bad_input(cli):
    Path("m.py").write_text("f = max")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{closed.getsockname()[1]}", "127.0.0.1"):
            outcome = cli("run", colour_quiz(Path.cwd()), "-m", "py:m.py:f", "--ray", address)
            assert outcome.status == 2
            assert f"--ray {address}: can't join" in outcome.err


def test_a_local_cluster_listens_on_loopback_and_ends_on_ctrl_c(seeing, tmp_path, monkeypatch):
    folder, model = seeing
    monkeypatch.chdir(folder)
    for name in ("RAY_USAGE_STATS_ENABLED", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"):
        monkeypatch.delenv(name, raising=False)
    (folder / "hold").touch()
    driver = spawn("run", colour_quiz(tmp_path), "-m", model, "--workers", 1)
    try:
        wait_for(lambda: logs(folder))
        family = psutil.Process(driver.pid).children(recursive=True)
        commands = " ".join(word for each in family for word in each.cmdline())
        hosts = {
            c.laddr.ip for each in family for c in each.net_connections() if c.status == "LISTEN"
        }
        driver.send_signal(signal.SIGINT)
        out, err = driver.communicate(timeout=120)
    finally:
        driver.kill()
    assert (driver.returncode, out) == (130, "")
    assert "Traceback" not in err
    assert "gcs_server" in commands
    assert "dashboard.py" not in commands
    assert hosts
    assert hosts <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    wait_for(lambda: not any(each.is_running() and each.status() != "zombie" for each in family))
