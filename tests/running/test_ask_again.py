import pytest

import snellen
from tests.calls.test_spending import ending_jobs
from tests.support.commands import colour_quiz, number_in, right_letter, spawn, wait_for, write_rows
from tests.support.openai_server import HANG, Fault, OpenAIServer, Says, text_of

REFUSAL = Says("I can't.", "refused")


def asked(server):
    numbers = sorted(number_in(text_of(body)) for body in server.requests)
    server.requests.clear()
    return numbers


def answering(others):
    return lambda body: others.get(number_in(text_of(body)), right_letter(text_of(body)))


@pytest.fixture
def server():
    first = {1: REFUSAL, 2: REFUSAL, 3: REFUSAL, 4: "Hm.", 5: Says("The", "length")}
    with OpenAIServer(answering(first)) as server, ending_jobs(server):
        yield server


@pytest.fixture
def command(cli, server, tmp_path):
    """It has been run once, and the server has got better since."""
    command = ("run", colour_quiz(tmp_path), "-m", f"openai:m,base_url={server.url}", "--json")
    assert cli(*command).run["value"] == 50
    server.requests.clear()
    server.respond = answering({})
    return command


@pytest.mark.parametrize("flags", [(), ("--batch",)])
def test_only_those_statuses_are_asked_and_later_runs_use_the_replies(cli, server, command, flags):
    again = (*command, "--ask-again", "refused", "--ask-again", "truncated", *flags)
    forecast = cli(*again, "--dry-run").json["models"][0]
    assert (forecast["calls"], forecast["reused"], asked(server)) == (4, 6, [])
    run = cli(*again).run
    assert (run["value"], run["calls"], asked(server)) == (
        90,
        {"made": 4, "reused": 6},
        [1, 2, 3, 5],
    )
    assert (cli(*command).run["value"], cli("show", "--json").run["value"]) == (90, 90)
    assert "no reply on record is refused or truncated" in cli(*again).err
    assert asked(server) == []


def test_from_python(server, command):
    run = snellen.run(command[1], command[3], ask_again="unreadable")
    assert (run.value, asked(server)) == (60, [4])
    with pytest.raises(snellen.InputError, match="refused"):
        snellen.run(command[1], command[3], ask_again="refusal")


def test_a_killed_command_goes_on_and_asks_no_item_a_third_time(cli, server, command):
    again = (*command, "--ask-again", "refused", "--concurrency", 1)
    server.respond = answering({1: REFUSAL, 3: HANG})
    process = spawn(*again)
    wait_for(lambda: len(server.requests) == 3)
    process.kill()
    process.communicate()
    counts = cli("show", "--json").run["counts"]
    assert (counts["refused"], counts["pending"], asked(server)) == (1, 1, [1, 2, 3])
    server.respond = answering({1: REFUSAL})
    outcome = cli(*again)
    assert (outcome.status, asked(server), "going on with" in outcome.err) == (0, [3], True)
    assert (cli(*again).status, asked(server)) == (0, [1])


def test_an_item_that_fails_now_is_missing_until_it_is_answered(cli, server, command):
    server.respond = answering({2: Fault(400, "Invalid image.")})
    outcome = cli(*command, "--ask-again", "refused")
    assert (outcome.status, outcome.run["counts"]["failed"], asked(server)) == (3, 1, [1, 2, 3])
    assert cli("show", "--json").run["counts"]["refused"] == 0
    server.respond = answering({})
    assert (cli(*command).run["value"], asked(server)) == (80, [2])


def test_all_runs_that_share_a_call_get_its_new_reply(cli, server, tmp_path):
    server.respond = answering({4: "A or B"})
    audit = ("audit", colour_quiz(tmp_path, 5), "-m", f"openai:m,base_url={server.url}", "--json")
    cli(*audit)
    server.respond = answering({4: "D"})
    again, later = cli(*audit, "--ask-again", "unreadable"), cli(*audit)
    assert [r["counts"] for r in again.json["runs"]] == [r["counts"] for r in later.json["runs"]]
    assert [r["value"] for r in again.json["runs"]] == [r["value"] for r in later.json["runs"]]


def test_a_team_asks_its_members_again(cli, server, tmp_path):
    members = (
        f'[[roster]]\nname = "{n}"\nmodel = "openai:{n},base_url={server.url}"\n' for n in "ab"
    )
    (tmp_path / "team.toml").write_text('mode = "vote"\n' + "".join(members))
    server.respond = answering({1: REFUSAL})
    command = ("run", colour_quiz(tmp_path, 4), "-m", "team:team.toml", "--json")
    (status,) = (s for s in ("refused", "unreadable") if cli(*command).run["counts"][s])
    server.requests.clear()
    server.respond = answering({})
    assert cli(*command, "--ask-again", status, "--dry-run").json["models"][0]["calls"] == 2
    assert (cli(*command, "--ask-again", status).run["value"], asked(server)) == (100, [1, 1])
    assert (cli(*command).run["value"], asked(server)) == (100, [])


def test_the_judge_is_asked_only_about_the_new_replies(cli, server, tmp_path):
    rows = [{"question": f"[{n}] Which pet?", "answer": "A big cat"} for n in range(3)]
    server.respond = lambda body: REFUSAL if "[1]" in text_of(body) else "A kitten"
    with OpenAIServer(lambda body: "Score: 1.0") as judge:
        command = ("run", write_rows(tmp_path / "q.jsonl", rows), "--json")
        command += ("-m", f"openai:m,base_url={server.url}")
        command += ("--judge", f"openai:j,base_url={judge.url}")
        assert cli(*command).run["counts"]["refused"] == 1
        server.requests.clear()
        judge.requests.clear()
        server.respond = lambda body: "A kitten"
        assert cli(*command, "--ask-again", "refused").run["value"] == 100
    assert (asked(server), asked(judge)) == ([1], [1])
