"""All that a server bills is counted: against the budget, in the store and in a run's cost."""

import asyncio
import itertools

import pytest

from snellen.calls import retries as dispatch
from tests.support.commands import colour_quiz
from tests.support.openai_server import Fault, OpenAIServer, text_of

PRICES = "input_price=1000,output_price=2000"
USAGE = {"prompt_tokens": 100, "completion_tokens": 5}  # $0.11, like the stand-in's replies
BILLED_FAILURE = {"error": {"message": "The upstream failed.", "code": 502}, "usage": USAGE}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(dispatch.random, "uniform", lambda low, high: 0.001)


def command_for(server, folder, items=10, prices=PRICES):
    model = ",".join(filter(None, (f"openai:m,base_url={server.url}", prices)))
    return ("run", colour_quiz(folder, items), "-m", model, "--max-tokens", 16)


def reply(tokens_in, tokens_out):
    usage = {"prompt_tokens": tokens_in, "completion_tokens": tokens_out}
    return {"choices": [{"message": {"content": "A"}, "finish_reason": "stop"}], "usage": usage}


def test_billed_failures_keep_within_the_budget_and_are_in_the_cost(cli, tmp_path):
    with OpenAIServer(lambda body: BILLED_FAILURE) as server:
        outcome = cli(*command_for(server, tmp_path, 40), "--budget", 2, "--json", "--blind")
    billed = 0.11 * len(server.requests)
    assert (outcome.status, 1 < billed <= 2) == (3, True)
    assert outcome.run["cost"] == pytest.approx(billed)
    assert outcome.run["failed_tries"] == {
        "count": len(server.requests),
        "cost": pytest.approx(billed),
    }
    assert cli("show", "--json").run["cost"] == pytest.approx(billed)


def test_a_billed_failure_is_tried_three_times_and_stays_in_the_cost(cli, tmp_path):
    with OpenAIServer(lambda b: BILLED_FAILURE if "[3]" in text_of(b) else "A") as server:
        unpriced = cli(*command_for(server, tmp_path, prices=""), "--json").run
        assert (len(server.requests), unpriced["cost"]) == (12, None)
        server.respond = lambda body: "A"
        command = command_for(server, tmp_path)
        assert "the cost includes $0.3300 for 3 failed tries" in cli(*command).out
        run = cli(*command, "--json").run
    assert (run["cost"], run["usage"]["input_tokens"]) == (pytest.approx(1.43), 1300)


def test_a_server_that_bills_for_nothing_but_failures_is_stopped(cli, tmp_path):
    with OpenAIServer(lambda body: BILLED_FAILURE) as server:
        outcome = cli(*command_for(server, tmp_path, 100), "--concurrency", 4)
    assert "failed and were billed" in outcome.err
    assert len(server.requests) <= 3 * (32 + 4)


def test_a_judges_billed_failures_are_in_its_cost(cli, tmp_path):
    (tmp_path / "q.jsonl").write_text('{"question": "What is it?", "answer": "A big cat"}\n')
    with OpenAIServer() as server, OpenAIServer(lambda body: BILLED_FAILURE) as judge:
        models = ("-m", f"openai:m,base_url={server.url}")
        models += ("--judge", f"openai:j,base_url={judge.url},{PRICES}")
        run = cli("run", "q.jsonl", *models, "--json").run
    assert run["judge_cost"] == pytest.approx(0.33)


@pytest.mark.parametrize("fault", [BILLED_FAILURE, Fault(400, "Invalid image."), Fault(401)])
def test_a_team_counts_what_its_members_were_paid_for_a_missing_item(cli, tmp_path, fault):
    def respond(body):
        return fault if body["model"] == "b" and "[3]" in text_of(body) else "A"

    with OpenAIServer(respond) as server:
        members = "".join(
            f'[[roster]]\nname = "{name}"\nmodel = "openai:{name},base_url={server.url},{PRICES}"\n'
            for name in "ab"
        )
        (tmp_path / "team.toml").write_text(f'mode = "vote"\n{members}')
        outcome = cli("run", colour_quiz(tmp_path, 4), "-m", "team:team.toml", "--json")
    billed = sum(not isinstance(respond(body), Fault) for body in server.requests)
    assert (outcome.status, outcome.run["cost"]) == (3, pytest.approx(0.11 * billed))


@pytest.mark.parametrize("bill", [(5000, 5), (100, 2500)])
def test_no_call_is_sent_on_an_estimate_that_a_bill_has_disproved(cli, tmp_path, bill):
    numbers = itertools.count()

    async def respond(body):
        first = next(numbers) == 0
        await asyncio.sleep(0.01)
        return reply(100, 5) if first else reply(*bill)

    with OpenAIServer(respond) as server:
        command = (*command_for(server, tmp_path, 100), "--json", "--budget")
        outcome = cli(*command, 20)
        assert 5 < outcome.run["cost"] <= 20
        assert "has billed past" in outcome.err
        # The next command knows from the store that one such call would pass its budget.
        server.requests.clear()
        assert (cli(*command, 2).status, server.requests) == (3, [])


def test_a_budget_that_the_first_bill_passes_says_so_and_stops(cli, tmp_path):
    with OpenAIServer(lambda body: reply(100, 5000)) as server:
        outcome = cli(*command_for(server, tmp_path), "--budget", 2)
    assert (outcome.status, len(server.requests)) == (3, 1)
    assert "the budget of $2.00 is passed" in outcome.err


def test_a_reply_with_no_tokens_counted_is_not_free(cli, tmp_path):
    with OpenAIServer(lambda body: reply(0, 0)) as server:
        outcome = cli(*command_for(server, tmp_path, 40), "--budget", 1, "--json", "--blind")
    assert (outcome.status, outcome.run["cost"]) == (3, None)
    assert 1 < len(server.requests) < 20
