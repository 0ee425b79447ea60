"""The timeout beside a server's queue, on a simulated clock and against a stand-in."""

import asyncio
import random

import pytest

from snellen.core.errors import CallFailed
from snellen.models.hosted.timeouts import ServerQueue
from tests.calls.test_dispatch import now, simulated
from tests.support.hosted import answer, asking, complete, hosted
from tests.support.openai_server import Fault, OpenAIServer

NEVER = 10**6


def timeouts(lengths, slots, *, at_once=16, jitter=0.0):
    """When each request that timed out did so, with a timeout of 100 s."""
    queue, free, pending, failed = ServerQueue(), asyncio.Semaphore(slots), enumerate(lengths), {}

    async def work():
        for item, seconds in pending:
            try:
                async with queue.timeout(100) as waiter:
                    await asyncio.sleep(random.uniform(0, jitter))
                    async with free:
                        await asyncio.sleep(seconds)
                    waiter.answered = True
            except TimeoutError:
                failed[item] = now()

    async def run():
        await asyncio.gather(*(work() for _ in range(at_once)))

    simulated(run())
    return failed


@pytest.mark.parametrize("slots", [1, 2, 4])
@pytest.mark.parametrize("jitter", [0, 1])
def test_the_wait_in_a_queue_does_not_count(slots, jitter):
    assert timeouts([90] * 100, slots, jitter=jitter) == {}


@pytest.mark.parametrize("endless", [0, 20])
def test_an_endless_reply_in_the_only_slot_fails_alone(endless):
    lengths = [NEVER if item == endless else 30 for item in range(60)]
    assert timeouts(lengths, 1) == {endless: pytest.approx(30 * endless + 100)}


def test_a_request_that_hangs_times_out_while_others_are_answered():
    assert timeouts([NEVER] + [1] * 5000, 16) == {0: pytest.approx(102)}


def test_a_server_that_hangs_is_noticed_after_two_timeouts():
    assert sorted(timeouts([NEVER] * 16, 16).values()) == pytest.approx([100] + [200] * 15)


def test_two_models_behind_one_address_share_its_queue():
    slot = asyncio.Lock()

    async def one_at_a_time(body):
        async with slot:
            await asyncio.sleep(0.1)
        return "A"

    with OpenAIServer(one_at_a_time) as server:
        first, second = (hosted("openai", server.url, name, timeout=1.5) for name in "ab")

        async def run():
            try:
                return await asyncio.gather(*(m.answer(asking()) for m in [first] * 19 + [second]))
            finally:
                await second.close()

        assert [reply.text for reply in complete(first, run())] == ["A"] * 20
    assert len(server.requests) == 20


@pytest.mark.parametrize(
    ("message", "limited"),
    [
        ("server busy, please try again.  maximum pending requests exceeded", True),
        ("no slot available", True),
        ("Service Unavailable", False),
    ],
)
def test_a_503_for_want_of_a_slot_is_a_rate_limit(message, limited):
    with OpenAIServer(lambda body: Fault(503, message)) as server, pytest.raises(CallFailed) as e:
        answer(hosted("openai", server.url))
    assert e.value.rate_limited is limited
