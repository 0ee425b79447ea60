"""Pictures are prepared off the event loop, once, and within a limit on bytes."""

import asyncio
import json
import random
import threading
import time
from base64 import b64encode
from collections import Counter

import pytest

from snellen.calls.retries import Dispatcher
from snellen.core.call import Reply
from snellen.core.errors import BadImage, ModelStopped
from snellen.core.image import Image
from snellen.models.hosted import preparing
from snellen.models.hosted.body import Base64, LargeBody, encode, encode_whole
from tests.support.hosted import SERVERS, answer, asking, complete, hosted, image
from tests.support.openai_server import Fault, OpenAIServer, images_of, text_of


class Maker:
    """Makes derived images, and notes each time that one is read."""

    def __init__(self):
        self.data = image().read()
        self.reads, self.threads = Counter(), set()

    def __call__(self, name, work=lambda: None):
        def read():
            self.reads[name] += 1
            self.threads.add(threading.current_thread())
            work()
            made.notes = (f"made: {name}",)
            return self.data

        made = Image(name, read, f"recipe of {name}")
        return made


def send_all(model, requests, concurrency=16):
    async def run():
        dispatcher = Dispatcher(model, concurrency)
        return await asyncio.gather(*map(dispatcher.send, requests), return_exceptions=True)

    return complete(model, run())


@pytest.mark.parametrize("concurrency", [1, 16])
def test_a_picture_is_made_once_in_a_thread_for_all_tries_estimates_and_requests(concurrency):
    make, seen = Maker(), set()

    def fails_once(body):
        first = text_of(body) not in seen
        seen.add(text_of(body))
        return Fault(429, headers={"retry-after-ms": "1"}) if first else "A"

    requests = [asking(make("example"), make(f"own {n}"), f"Q{n}") for n in range(4)]
    with OpenAIServer(fails_once) as server:
        send_all(hosted("openai", server.url, tpm=10**9), requests, concurrency)
    assert len(server.requests) == 8
    assert set(make.reads.values()) == {1}
    assert threading.current_thread() not in make.threads
    assert {request.images[0].notes for request in requests} == {("made: example",)}


def test_preparing_is_no_part_of_the_latency_and_holds_up_no_other_request():
    answered, times = threading.Event(), []

    def respond(body):
        answered.set()
        return "A"

    def wait_for_the_other():
        assert answered.wait(60)
        times.append(time.monotonic())

    with OpenAIServer(respond) as server:
        requests = [asking(Maker()("slow", wait_for_the_other)), asking("Text alone")]
        (_, seconds), _ = send_all(hosted("openai", server.url), requests)
        assert seconds < time.monotonic() - times[0]


@pytest.mark.parametrize(("room", "most"), [(0.5, 1), (2.5, 3)])
def test_requests_in_flight_are_bounded_by_their_bytes(monkeypatch, room, most):
    make = Maker()
    monkeypatch.setattr(preparing, "MOST_BYTES", room * 10 * len(make.data))
    monkeypatch.setattr(preparing, "THREADS", 2)
    ahead = []

    async def respond(body):
        await asyncio.sleep(0.03)
        ahead.append(len(make.reads) - 10 * len(ahead))
        return "A"

    requests = [asking(*(make(f"{n}.{k}") for k in range(10))) for n in range(12)]
    with OpenAIServer(respond) as server:
        outcomes = send_all(hosted("openai", server.url), requests)
    assert [reply.text for reply, _ in outcomes] == ["A"] * 12
    assert server.peak_in_flight <= most
    assert max(ahead) <= 10 * most + 4


def test_a_bad_picture_fails_only_the_requests_that_have_it(monkeypatch):
    monkeypatch.setattr(preparing, "MOST_BYTES", 10_000)
    make, dice = Maker(), random.Random(0)
    names = [dice.choices("abcdefgX", k=dice.randint(1, 4)) for _ in range(40)]
    bad = Image("X", lambda: b"no picture", "recipe of X")
    requests = [asking(*(bad if name == "X" else make(name) for name in each)) for each in names]
    with OpenAIServer() as server:
        outcomes = send_all(hosted("openai", server.url), requests)
    kinds = [type(each[0] if isinstance(each, tuple) else each) for each in outcomes]
    assert kinds == [BadImage if "X" in each else Reply for each in names]


def test_a_request_refused_as_too_large_is_refitted_though_the_limit_is_reached(monkeypatch):
    monkeypatch.setattr(preparing, "MOST_BYTES", 1)
    requests = [asking(image(200, 200, seed=n)) for n in range(3)]
    with OpenAIServer(lambda b: Fault(413) if len(images_of(b)[0]) > 100_000 else "A") as server:
        outcomes = send_all(hosted("openai", server.url), requests)
    assert all("image refused as too large" in reply.notes[-1] for reply, _ in outcomes)


def test_nothing_more_is_prepared_once_the_model_has_stopped(monkeypatch):
    monkeypatch.setattr(preparing, "MOST_BYTES", 1)
    monkeypatch.setattr(preparing, "THREADS", 2)
    make = Maker()
    with OpenAIServer(lambda body: Fault(401)) as server:
        outcomes = send_all(hosted("openai", server.url), [asking(make(f"{n}")) for n in range(16)])
    assert {type(each) for each in outcomes} == {ModelStopped}
    assert len(make.reads) <= 4


@pytest.mark.parametrize("seed", range(8))
def test_a_body_in_pieces_is_the_same_json(seed):
    dice = random.Random(seed)
    sizes = [dice.choice([0, 1, 2, 3 * 2**16, 700_001]) for _ in range(3)] + [2**20 + seed]
    dice.shuffle(sizes)
    files = [Base64(dice.randbytes(size), dice.choice(["", "data:a/b;base64,"])) for size in sizes]
    body = {"text": 'a "quote", é', "files": [{"url": each} for each in files]}
    large = encode(body)
    assert isinstance(large, LargeBody)
    sent = b"".join(large.pieces())
    assert (sent, len(sent)) == (encode_whole(body), large.size)
    wanted = [each.prefix + b64encode(each.data).decode() for each in files]
    assert [each["url"] for each in json.loads(sent)["files"]] == wanted


@pytest.mark.parametrize("provider", SERVERS)
def test_large_pictures_arrive_byte_for_byte(provider):
    pictures = [image(500, 500, seed=n) for n in range(3)]
    with SERVERS[provider]() as server:
        answer(hosted(provider, server.url), asking(*pictures, "Which?"))
    body = json.dumps(server.requests[0])
    places = [body.index(b64encode(each.read()).decode()) for each in pictures]
    assert places == sorted(places)


def test_one_requests_pictures_are_prepared_side_by_side():
    make, both = Maker(), threading.Barrier(2, timeout=60)
    with OpenAIServer() as server:
        request = asking(make("first"), make("a", both.wait), make("b", both.wait))
        assert answer(hosted("openai", server.url), request).text == "A"
