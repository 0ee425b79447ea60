"""How much of a server's fixed rate the dispatcher uses, when nobody tells it the rate.

Run from the project's root: python -m perf.rate
"""

import argparse
import asyncio
import time
from collections import Counter

from snellen.calls.retries import Dispatcher
from tests.support.hosted import asking, complete, hosted
from tests.support.openai_server import Fault, OpenAIServer


class Bucket:
    """Holds a second's worth of requests, and fills steadily."""

    def __init__(self, rate):
        self.rate, self.level, self.at = rate, rate, time.monotonic()

    def admits(self):
        now = time.monotonic()
        self.level, self.at = min(self.rate, self.level + (now - self.at) * self.rate), now
        admitted = self.level >= 1
        self.level -= admitted
        return admitted


class EachSecond:
    """Counts afresh in each second of the clock."""

    def __init__(self, rate):
        self.rate, self.counts = rate, Counter()

    def admits(self):
        second = int(time.monotonic())
        self.counts[second] += 1
        return self.counts[second] <= self.rate


async def send_all(dispatcher, items):
    pending = iter(range(items))

    async def work():
        for item in pending:
            await dispatcher.send(asking(str(item)))

    await asyncio.gather(*(work() for _ in range(dispatcher.workers)))


def measure(limit, items, latency):
    async def respond(body):
        if not limit.admits():
            return Fault(429, headers={"Retry-After": "1"})
        await asyncio.sleep(latency)
        return "A"

    with OpenAIServer(respond) as server:
        model, began = hosted("openai", server.url), time.monotonic()
        complete(model, send_all(Dispatcher(model), items))
        share = items / (time.monotonic() - began) / limit.rate
    tries = len(server.requests) / items
    print(f"{type(limit).__name__}: {share:.0%} of the rate, {tries:.2f} tries an item")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=int, default=50, help="requests a second")
    parser.add_argument("--items", type=int, default=2000)
    parser.add_argument("--latency", type=float, default=0.2, help="seconds")
    settings = parser.parse_args()
    for kind in (Bucket, EachSecond):
        measure(kind(settings.rate), settings.items, settings.latency)
