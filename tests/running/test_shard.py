import json
from collections import defaultdict
from pathlib import Path

import pytest

from tests.support.commands import colour_quiz, number_in, right_letter, spawn
from tests.support.loopback import Fault
from tests.support.openai_server import OpenAIServer, text_of


@pytest.fixture
def server():
    with OpenAIServer(lambda body: right_letter(text_of(body))) as running:
        running.model = f"openai:m,base_url={running.url},retries=0"
        yield running


@pytest.fixture
def quiz(tmp_path):
    return colour_quiz(tmp_path, 12)


def test_processes_fill_one_store_and_the_plain_command_only_scores(cli, server, quiz):
    command = ("run", quiz, "-m", server.model, "--json")
    shards = [spawn(*command, "--shard", f"{index}/3") for index in range(3)]
    reports = [json.loads(shard.communicate()[0]) for shard in shards]
    assert [shard.returncode for shard in shards] == [0, 0, 0]
    assert sum(report["calls"]["made"] for report in reports) == len(server.requests) == 12
    assert max(report["attempts"] for report in reports) < 12
    assert not Path("snellen-runs/runs").exists()
    whole = cli(*command).run
    assert (whole["value"], whole["calls"]) == (100, {"made": 0, "reused": 12})
    assert whole["id"] == cli(*command, "--store", "alone").run["id"]


def test_an_audits_variants_of_an_item_fall_to_one_shard(cli, server, quiz):
    shards = defaultdict(set)
    for index in range(2):
        server.requests.clear()
        assert cli("audit", quiz, "-m", server.model, "--shard", f"{index}/2").status == 0
        assert len(server.requests) > 12
        for body in server.requests:
            shards[number_in(text_of(body))].add(index)
    assert [len(each) for each in shards.values()] == [1] * 12
    server.requests.clear()
    assert cli("audit", quiz, "-m", server.model).status == 0
    assert not server.requests


def test_a_shard_leaves_a_finished_run_as_it_is(cli, server, quiz):
    cli("run", quiz, "-m", server.model)
    (path,) = Path("snellen-runs/runs").iterdir()
    before = path.read_bytes()
    outcome = cli("run", quiz, "-m", server.model, "--shard", "0/2", "--fresh", "--json")
    assert outcome.json["calls"]["made"] == outcome.json["attempts"] > 0
    assert path.read_bytes() == before


def test_a_shard_with_a_failure_is_incomplete_and_resumes(cli, server, quiz):
    command = ("run", quiz, "-m", server.model, "--shard", "0/2")
    server.respond = lambda body: Fault(400, "not now") if len(server.requests) == 1 else "A"
    outcome = cli(*command, "--concurrency", 1)
    assert outcome.status == 3
    assert "not now" in outcome.out
    again = cli(*command, "--json")
    assert (again.status, again.json["calls"]["made"]) == (0, 1)


def test_more_shards_than_items_is_no_error(cli, server, tmp_path):
    command = ("run", colour_quiz(tmp_path, 1), "-m", server.model, "--shard")
    assert [cli(*command, f"{index}/3").status for index in range(3)] == [0, 0, 0]
    assert len(server.requests) == 1


@pytest.mark.parametrize("shard", ["4/4", "1", "0/0", "a/b", "/4", ""])
def test_a_shard_counts_from_zero(cli, server, quiz, shard):
    outcome = cli("run", quiz, "-m", server.model, "--shard", shard)
    assert outcome.status == 2
    assert "from 0 to N-1" in outcome.err


def test_what_cannot_be_split_is_refused(cli, server, quiz):
    run = ("run", quiz, "-m", server.model)
    for command in ((*run, "--batch"), (*run, "--until-decided"), ("score", "3fa1")):
        outcome = cli(*command, "--shard", "0/2")
        assert outcome.status == 2
        assert "leave out --shard" in outcome.err
    assert ",id=NAME" in cli("run", quiz, "-m", "py:builtins:max", "--shard", "0/2").err
    assert not server.requests
