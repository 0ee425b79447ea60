import pytest

from tests.support.commands import colour_quiz, number_in, right_letter
from tests.support.openai_server import Fault, OpenAIServer, text_of


@pytest.fixture
def server():
    with OpenAIServer(lambda body: right_letter(text_of(body))) as running:
        running.models = [
            part for n in "ab" for part in ("-m", f"openai:{n},base_url={running.url}")
        ]
        yield running


def calls_of(outcome):
    return [tuple(run["calls"].values()) for run in outcome.json["runs"]]


def test_a_fresh_command_goes_on_without_asking_its_finished_runs_again(cli, server, tmp_path):
    command = ("run", colour_quiz(tmp_path), *server.models, "--json")
    cli(*command)
    server.respond = lambda body: Fault(402) if body["model"] == "b" else "A"
    assert cli(*command, "--fresh").status == 3
    server.respond = lambda body: "A"
    forecasts = cli(*command, "--fresh", "--dry-run").json["models"]
    assert [each["calls"] for each in forecasts] == [0, 10]
    assert calls_of(cli(*command, "--fresh")) == [(0, 10), (10, 0)]
    assert calls_of(cli(*command, "--fresh")) == [(10, 0), (10, 0)]


def test_a_fresh_run_that_can_never_finish_says_how_to_start_anew(cli, server, tmp_path):
    server.respond = lambda body: Fault(400) if number_in(text_of(body)) == 3 else "A"
    command = ("run", colour_quiz(tmp_path), *server.models[:2], "--fresh", "--json")
    first, again = cli(*command), cli(*command)
    file = f"{first.run['id']}.jsonl"
    assert (file in first.err, file in again.err, calls_of(again)) == (False, True, [(1, 9)])
    (tmp_path / "snellen-runs" / "runs" / file).unlink()
    assert calls_of(cli(*command)) == [(10, 0)]


def test_a_fresh_race_goes_on_where_it_was_and_leaves_only_its_two_runs(cli, server, tmp_path):
    def respond(body):
        return right_letter(text_of(body)) if body["model"] == "a" else "A"

    command = ("run", colour_quiz(tmp_path, 80), *server.models, "--until-decided", "--json")
    server.respond = lambda body: respond(body) if body["model"] == "a" else Fault(402)
    stopped = cli(*command, "--fresh").json["runs"][0]
    server.respond = respond
    runs = cli(*command, "--fresh").json["runs"]
    assert runs[0]["counts"]["items"] < 80
    assert runs[0]["calls"]["reused"] == stopped["calls"]["made"] > 0
    stored = {path.stem for path in tmp_path.glob("snellen-runs/runs/*.jsonl")}
    assert {run["id"] for run in runs} <= stored
    assert all(cli("show", run, "--json").run["counts"]["items"] < 80 for run in stored)
    assert cli(*command, "--fresh").json["runs"][0]["calls"]["reused"] == 0


def test_a_fresh_audit_announces_only_the_calls_that_are_left(cli, server, tmp_path):
    command = ("audit", colour_quiz(tmp_path, 8), *server.models, "--fresh")
    server.respond = lambda body: Fault(402) if body["model"] == "b" else "A"
    cli(*command)
    server.respond = lambda body: "A"
    server.requests.clear()
    said = cli(*command).err
    assert {body["model"] for body in server.requests} == {"b"}
    assert f": {len(server.requests)} calls to make" in said
