#!/usr/bin/env python3
"""A small, fast mock of an OpenAI-compatible chat endpoint, on loopback only.

The mock is an oracle for the items of make_data.py: it finds "[item N]" in the
request and replies with the right letter, "ABCD"[N % 4] ("ANSWER: X" when the
prompt contains "ANSWER:"). A headline accuracy below 100% therefore comes from
the harness's handling of a fault, never from the "model".

    POST /v1/chat/completions   the endpoint under test (no streaming)
    GET  /stats                 counters as JSON
    POST /reset                 zero the counters; a JSON body overrides settings,
                                e.g. {"delay_ms": 200, "rate_429": 0.2}
    POST /config                change settings and keep the counters

Request bodies are searched, not parsed, to keep the server's CPU use low.
Standard library only.
"""

import argparse
import asyncio
import contextlib
import json
import random
import re
import time
import zlib
from collections import Counter
from http import HTTPStatus
from pathlib import Path

ITEM = re.compile(rb"\[item (\d+)\]")
LENGTH = re.compile(rb"(?i)\r\ncontent-length: *(\d+)")


def error(message, kind):
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}


class Mock:
    def __init__(self, defaults, checksums):
        self.defaults = defaults
        self.checksums = checksums  # item number -> CRC-32 of its file's base64
        self.in_flight = 0
        self.reset({})

    def reset(self, overrides):
        self.cfg = {**self.defaults, **overrides}
        self.rng = random.Random(self.cfg["seed"])
        self.counts = Counter()
        self.statuses = Counter()
        self.mimes = Counter()
        self.seen = Counter()  # item -> requests received
        self.served = Counter()  # item -> requests accepted (a provider would bill these)
        self.limited_at = {}
        self.retry_gaps = []
        self.peak_in_flight = 0
        self.first = self.last = None

    def stats(self):
        n = self.counts["requests"]
        return {
            "requests": n,
            "statuses": self.statuses,
            "items_seen": len(self.seen),
            "items_served": len(self.served),
            "served_again": sum(self.served.values()) - len(self.served),
            "most_tries_for_one_item": max(self.seen.values(), default=0),
            "bytes_per_request": self.counts["bytes"] // max(n, 1),
            "image_types": self.mimes,
            "images_identical": self.counts["identical"] if self.checksums else None,
            "peak_in_flight": self.peak_in_flight,
            "retries_after_429": len(self.retry_gaps),
            "retries_too_early": sum(g < self.cfg["retry_after"] for g in self.retry_gaps),
            "first_request_at": self.first,
            "last_reply_at": self.last,
            "server_cpu_s": round(time.process_time(), 2),
        }

    def note_image(self, item, body):
        start = body.find(b"data:image/")
        if start < 0:
            self.mimes["none"] += 1
            return
        comma = body.find(b",", start)
        self.mimes[body[start + 5 : comma].split(b";")[0].decode()] += 1
        if self.checksums:
            data = memoryview(body)[comma + 1 : body.find(b'"', comma)]
            self.counts["identical"] += zlib.crc32(data) == self.checksums.get(item)

    async def chat(self, body):
        cfg, now = self.cfg, time.time()
        match = ITEM.search(body)
        item = int(match[1]) if match else -1
        self.first = self.first or now
        self.counts["requests"] += 1
        self.counts["bytes"] += len(body)
        self.seen[item] += 1
        self.note_image(item, body)
        if item in self.limited_at:
            self.retry_gaps.append(now - self.limited_at.pop(item))

        if item in cfg["bad_items"]:
            return 400, error("Invalid image.", "invalid_request_error")
        if self.rng.random() < cfg["rate_429"]:
            self.limited_at[item] = now
            return 429, error("Rate limit reached.", "rate_limit_error")
        if self.rng.random() < cfg["rate_500"]:
            return 500, error("Internal error.", "server_error")

        self.served[item] += 1
        self.in_flight += 1
        self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
        try:
            await asyncio.sleep(cfg["delay_ms"] / 1000)
        finally:
            self.in_flight -= 1

        content = ("ANSWER: " if b"ANSWER:" in body else "") + "ABCD"[item % 4]
        if cfg["working"]:
            working = cfg["working"][item % len(cfg["working"])]
            content = f"{working}\n\nThe answer is {'ABCD'[item % 4]}."
        if item in cfg["empty_items"]:
            content = ""
        if item in cfg["null_items"]:
            content = None
        message = {"role": "assistant", "content": content}
        return 200, {
            "id": f"chatcmpl-{item}",
            "object": "chat.completion",
            "created": int(now),
            "model": "mock",
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 1, "total_tokens": 101},
        }

    async def route(self, path, body):
        if path == "/v1/chat/completions":
            status, reply = await self.chat(body)
            self.statuses[status] += 1
            self.last = time.time()
            return status, reply
        if path == "/stats":
            return 200, self.stats()
        if path == "/reset":
            self.reset(json.loads(body or b"{}"))
            return 200, self.cfg
        if path == "/config":
            self.cfg.update(json.loads(body or b"{}"))
            return 200, self.cfg
        return 404, error(f"No route {path}.", "invalid_request_error")

    async def connection(self, reader, writer):
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                length = LENGTH.search(head)
                body = await reader.readexactly(int(length[1])) if length else b""
                status, reply = await self.route(head.split(b" ", 2)[1].decode(), body)
                payload = json.dumps(reply).encode()
                extra = f"Retry-After: {self.cfg['retry_after']}\r\n" if status == 429 else ""
                writer.write(
                    f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n{extra}"
                    f"Content-Type: application/json\r\n"
                    f"Content-Length: {len(payload)}\r\n\r\n".encode()
                    + payload
                )
                await writer.drain()
        except (asyncio.IncompleteReadError, ConnectionError):
            pass  # the client hung up
        finally:
            writer.close()


async def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--port", type=int, default=0, help="0 picks a free port")
    add("--checksums", type=Path, help="checksums.json from make_data.py, to detect re-encoding")
    add("--delay-ms", type=float, default=0)
    add("--rate-429", type=float, default=0, help="share of requests refused with 429")
    add("--rate-500", type=float, default=0, help="share of requests failed with 500")
    add("--retry-after", type=int, default=1, help="seconds, sent with each 429")
    add("--bad-items", type=int, nargs="*", default=[], help="items that always get 400")
    add("--empty-items", type=int, nargs="*", default=[], help='items answered with ""')
    add("--null-items", type=int, nargs="*", default=[], help="items answered with null")
    add("--working", nargs="*", default=[], help="texts, of which one comes before each answer")
    add("--seed", type=int, default=0)
    settings = vars(parser.parse_args())
    port, path = settings.pop("port"), settings.pop("checksums")
    checksums = dict(enumerate(json.loads(path.read_text()))) if path else {}
    server = await asyncio.start_server(
        Mock(settings, checksums).connection, "127.0.0.1", port, backlog=1024, limit=1 << 22
    )
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(main())
