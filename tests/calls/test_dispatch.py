"""The policy runs on a simulated clock, so that its real waits are tested and take no time."""

import asyncio
import random
import selectors
from collections import Counter, defaultdict

import pytest

from snellen.calls.retries import Dispatcher
from snellen.core.call import Reply, Usage
from snellen.core.errors import CallFailed, InputError, ModelStopped
from snellen.core.model import ModelCard
from snellen.core.pace import Pace
from tests.support.hosted import asking, complete, forget_credentials, hosted
from tests.support.openai_server import Fault, OpenAIServer, text_of


class SkippingSelector(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "every task waits for another"
        self.now += timeout
        return []


class SimulatedLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self.clock = SkippingSelector()
        super().__init__(self.clock)

    def time(self):
        return self.clock.now


def now():
    return asyncio.get_running_loop().time()


class Local:
    """`behave(item)` may wait and raise."""

    card = ModelCard(label="m", identity={}, concurrency=16)

    def __init__(self, behave):
        self.behave = behave
        self.tries = defaultdict(list)
        self.in_flight = self.peak = 0

    async def answer(self, request):
        item = int(request.messages[0].content[0])
        self.tries[item].append(now())
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            await self.behave(item)
        finally:
            self.in_flight -= 1
        return Reply(text=str(item), usage=Usage(input_tokens=80, output_tokens=20))


class Served(Local):
    def __init__(self, behave, **pace):
        super().__init__(behave)
        self.pace = Pace(**pace)

    def price(self, usage, *, batch=False):
        return None

    def estimate(self, request):
        return Usage(input_tokens=150, output_tokens=16_000)


async def drive(dispatcher, items):
    """Each item's outcome, and the seconds that it all took."""
    pending, outcomes, began = iter(range(items)), {}, now()

    async def work():
        for item in pending:
            try:
                outcomes[item] = (await dispatcher.send(asking(str(item))))[0]
            except (CallFailed, ModelStopped) as error:
                outcomes[item] = error

    await asyncio.gather(*(work() for _ in range(dispatcher.workers)))
    return outcomes, now() - began


def simulated(work):
    random.seed(0)
    with asyncio.Runner(loop_factory=SimulatedLoop) as runner:
        return runner.run(work)


def simulate(model, items, concurrency=None):
    outcomes, seconds = simulated(drive(Dispatcher(model, concurrency), items))
    return Counter(type(outcome) for outcome in outcomes.values()), seconds


async def steady(item):
    await asyncio.sleep(0.2)


def rate_limit(after):
    return CallFailed("429", retry=True, retry_after=after, rate_limited=True)


def error_500():
    return CallFailed("500", retry=True)


def test_an_explicit_concurrency_is_used_in_full_at_once():
    model = Served(steady)
    assert simulate(model, 640, 64) == ({Reply: 640}, pytest.approx(2))
    assert model.peak == 64


def test_a_local_model_keeps_the_concurrency_on_its_card():
    model = Local(steady)
    simulate(model, 500)
    assert model.peak == 16


def test_concurrency_rises_unless_the_server_only_queues():
    roomy = Served(steady)
    simulate(roomy, 1000)
    assert roomy.peak == 128
    one_at_a_time = asyncio.Lock()

    async def queue(item):
        async with one_at_a_time:
            await asyncio.sleep(4)

    queueing = Served(queue)
    simulate(queueing, 1000)
    assert queueing.peak <= 32


@pytest.mark.parametrize("concurrency", [None, 64])
def test_scattered_faults_do_not_collapse_the_pace(concurrency):
    limited_at, gaps = {}, []

    async def flaky(item):
        if item in limited_at:
            gaps.append(now() - limited_at.pop(item))
        if random.random() < 0.2:
            limited_at[item] = now()
            raise rate_limit(1)
        if random.random() < 0.05:
            raise error_500()
        await asyncio.sleep(0.2)

    outcomes, seconds = simulate(Served(flaky), 2000, concurrency)
    assert outcomes == {Reply: 2000}
    assert min(gaps) >= 1
    assert seconds < 25  # The replies and the waits asked for take 64 workers 15 s.


@pytest.mark.parametrize("after", [None, 1])
@pytest.mark.parametrize(("rate", "latency"), [(2, 1), (20, 0.05), (50, 0.2), (10, 5)])
def test_a_fixed_rate_is_used_nearly_in_full(rate, latency, after):
    accepted = Counter()

    async def limited(item):
        if accepted[int(now())] >= rate:
            raise rate_limit(after)
        accepted[int(now())] += 1
        await asyncio.sleep(latency)

    model, items = Served(limited), rate * 200
    outcomes, seconds = simulate(model, items)
    assert outcomes == {Reply: items}
    assert items / seconds >= 0.85 * rate
    assert sum(map(len, model.tries.values())) < 1.8 * items


@pytest.mark.parametrize("faults", [0, 0.05])
def test_a_quota_by_the_minute_is_waited_out(faults):
    accepted = Counter()

    async def limited(item):
        if random.random() < faults:
            raise error_500()
        if accepted[now() // 60] >= 50:
            raise rate_limit(None)
        accepted[now() // 60] += 1
        await asyncio.sleep(0.2)

    assert simulate(Served(limited), 300)[0] == {Reply: 300}


@pytest.mark.parametrize("limit", [{"rpm": 120}, {"tpm": 12_000}])
def test_limits_a_minute_are_kept_and_used(limit):
    outcomes, seconds = simulate(Served(steady, **limit), 240)
    assert outcomes == {Reply: 240}
    assert 119 <= seconds < 130


@pytest.mark.parametrize("concurrency", [None, 1, 4, 64])
@pytest.mark.parametrize("delay", [0, 5])
def test_a_dead_server_stops_the_model_within_about_a_minute(concurrency, delay):
    async def dead(item):
        await asyncio.sleep(delay)
        raise error_500()

    outcomes, seconds = simulate(Served(dead), 2000, concurrency)
    assert outcomes[ModelStopped] > 1980
    assert seconds < 65


def test_a_server_that_hangs_is_given_up_after_one_timeout():
    async def hang(item):
        await asyncio.sleep(600)
        raise error_500()

    outcomes, seconds = simulate(Served(hang), 100)
    assert outcomes == {ModelStopped: 100}
    assert seconds < 665


def with_slots(slots, seconds):
    free = asyncio.Semaphore(slots)

    async def queue(item):
        async with free:
            await asyncio.sleep(seconds())

    return Served(queue)


@pytest.mark.parametrize("slots", [1, 2, 4])
@pytest.mark.parametrize("spread", [0, 0.5])
def test_a_slow_queue_gets_fewer_requests_and_its_slots_stay_busy(slots, spread):
    model = with_slots(slots, lambda: 30 * random.uniform(1 - spread, 1 + spread))
    outcomes, seconds = simulate(model, 300)
    assert outcomes == {Reply: 300}
    assert seconds < 1.07 * 300 * 30 / slots
    assert seconds - model.tries[299][0] < 5 * 30  # The last request's latency.
    assert model.peak <= (16 if slots == 1 else 32)


@pytest.mark.parametrize(
    "latency",
    [
        lambda item: random.lognormvariate(3.5, 1),
        lambda item: 0.3 if item % 50 == 0 else random.uniform(40, 60),
        lambda item: 2 if item < 300 else 60,
    ],
)
def test_slow_replies_without_a_queue_keep_their_concurrency(latency):
    total = 0

    async def slow(item):
        nonlocal total
        total += (seconds := latency(item))
        await asyncio.sleep(seconds)

    _, seconds = simulate(Served(slow), 2000)
    assert total / seconds >= 14


def test_a_server_that_refuses_others_while_its_slot_is_busy_is_not_given_up():
    busy = asyncio.Lock()

    async def one_slot(item):
        if busy.locked():
            raise rate_limit(None)
        async with busy:
            await asyncio.sleep(200)

    assert simulate(Served(one_slot), 20)[0] == {Reply: 20}


def test_a_short_outage_loses_nothing():
    async def restarting(item):
        await asyncio.sleep(0.2)
        if 1 < now() < 30:
            raise error_500()

    assert simulate(Served(restarting), 500, 32)[0] == {Reply: 500}


@pytest.mark.parametrize("concurrency", [None, 1, 64])
@pytest.mark.parametrize("bad", [{0, 1, 2}, {97, 98, 99}, set(range(0, 100, 10))])
def test_items_that_always_get_500_fail_alone_and_quickly(concurrency, bad):
    async def picky(item):
        if item in bad:
            raise error_500()
        await asyncio.sleep(0.2)

    model = Served(picky)
    assert simulate(model, 100, concurrency)[0] == {Reply: 100 - len(bad), CallFailed: len(bad)}
    assert all(model.tries[item][-1] - model.tries[item][0] < 10 for item in bad)


def test_an_item_that_always_hangs_is_tried_twice():
    async def slow(item):
        await asyncio.sleep(600 if item == 3 else 1)
        if item == 3:
            raise error_500()

    model = Served(slow)
    assert simulate(model, 10, 1)[0] == {Reply: 9, CallFailed: 1}
    assert len(model.tries[3]) == 2


@pytest.mark.parametrize(("after", "within"), [(None, 100), (1, 100), (86_400, 1)])
def test_endless_rate_limits_stop_the_model(after, within):
    async def spent(item):
        raise rate_limit(after)

    outcomes, seconds = simulate(Served(spent), 100)
    assert outcomes == {ModelStopped: 100}
    assert seconds < within


def test_a_stop_reaches_waiting_senders_and_keeps_replies_in_flight():
    async def behave(item):
        if item == 0:
            raise rate_limit(300)
        await asyncio.sleep(item)
        if item == 1:
            raise ModelStopped("bad key")

    model = Served(behave)
    outcomes, seconds = simulated(drive(Dispatcher(model, 3), 50))
    assert outcomes.pop(2).text == "2"
    assert {str(outcome) for outcome in outcomes.values()} == {"bad key"}
    assert (len(model.tries), seconds) == (3, 2)


def test_final_failures_and_input_errors_are_not_retried():
    for error in (CallFailed("400"), InputError("no key")):

        async def behave(item, error=error):
            raise error

        model = Served(behave)
        with pytest.raises(type(error)):
            simulated(Dispatcher(model, 1).send(asking("0")))
        assert len(model.tries[0]) == 1


def test_the_seconds_are_those_of_the_successful_try():
    async def second_time(item):
        await asyncio.sleep(0.5)
        if now() < 1:
            raise rate_limit(3)

    assert simulated(Dispatcher(Served(second_time), 1).send(asking("0")))[1] == pytest.approx(0.5)


def test_cancelled_senders_give_their_places_back():
    async def run():
        dispatcher = Dispatcher(Served(steady), 1)
        senders = [asyncio.create_task(dispatcher.send(asking(str(item)))) for item in range(4)]
        await asyncio.sleep(0.1)
        for sender in senders[:3]:
            sender.cancel()
        return (await senders[3])[0].text

    assert simulated(run()) == "3"


def test_2000_items_survive_a_faulty_server_with_none_lost_or_paid_twice(monkeypatch):
    forget_credentials(monkeypatch)
    chance, paid = random.Random(0), Counter()

    def respond(body):
        if chance.random() < 0.2:
            return Fault(429, headers={"retry-after-ms": "20"})
        if chance.random() < 0.05:
            return Fault(500)
        paid[text_of(body)] += 1
        return text_of(body)

    with OpenAIServer(respond) as server:
        model = hosted("openai", server.url)
        outcomes, _ = complete(model, drive(Dispatcher(model, 64), 2000))
    assert {item: reply.text for item, reply in outcomes.items()} == {
        i: str(i) for i in range(2000)
    }
    assert set(paid.values()) == {1}
    assert len(server.requests) > 2400
