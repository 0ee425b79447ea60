"""Whole commands, timed from outside, against a mock endpoint on loopback."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from urllib.request import ProxyHandler, build_opener

LOAD = Path(__file__).with_name("load")


@dataclass
class Measured:
    cpu: float
    wall: float
    megabytes: float
    out: str = ""


def measure(*command, cwd=None, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=out, stderr=err, cwd=cwd, env=environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            raise SystemExit(
                f"{command[0]} exited with {process.returncode}:\n{err.read()[-2000:]}"
            )
        peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return Measured(usage.ru_utime + usage.ru_stime, wall, peak, out.read())


def medians(times, **jobs):
    """The jobs take turns, so that a slow spell of the machine touches them all."""
    rounds = [{name: job() for name, job in jobs.items()} for _ in range(times)]
    fields = ("cpu", "wall", "megabytes")
    return {
        name: Measured(*(median(getattr(each[name], field) for each in rounds) for field in fields))
        for name in jobs
    }


class Mock:
    def __init__(self, url):
        self.url = url

    def _call(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        with build_opener(ProxyHandler({})).open(
            self.url.removesuffix("/v1") + path, data
        ) as reply:
            return json.load(reply)

    def reset(self, **settings):
        self._call("/reset", settings)

    def serving(self, items, job, delay_ms=0):
        """A measurement counts only if the job asked for exactly that many items."""
        self.reset(delay_ms=delay_ms)
        measured = job()
        if (served := self._call("/stats")["items_served"]) != items:
            raise SystemExit(f"{served} items were served, not {items}:\n{measured.out[-2000:]}")
        return measured


@contextmanager
def mock_endpoint():
    command = [sys.executable, LOAD / "mock_server.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield Mock(server.stdout.readline().strip())
        finally:
            server.terminate()
