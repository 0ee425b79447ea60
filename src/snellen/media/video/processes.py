"""Runs tasks in decoder processes, which are started on demand and kept for the next task."""

import atexit
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

PATIENCE = 60.0
"""The seconds that a decoder may go without progress."""
MOST_PROCESSES = min(8, os.cpu_count() or 1)

_SCRIPT = Path(__file__).with_name("decoder.py")
_TIMED_OUT = 1
_idle: list["subprocess.Popen[bytes]"] = []
_slots = threading.Semaphore(MOST_PROCESSES)


def run_decoder(work: str, **arguments: Any) -> Any:
    """Return the result of a function of `decoder`, or raise `ValueError` with the cause."""
    task = json.dumps({"work": work, "patience": PATIENCE, **arguments}).encode()
    with _slots:
        process = _take()
        assert process.stdin is not None
        assert process.stdout is not None
        try:
            with suppress(BrokenPipeError):
                process.stdin.write(task + b"\n")
                process.stdin.flush()
            line = process.stdout.readline()
        except BaseException:
            _stop(process)
            raise
        if not line.endswith(b"\n"):
            status = process.wait()
            _stop(process)
            if status == _TIMED_OUT:
                raise ValueError(f"decoding made no progress for {PATIENCE:g} s, and was stopped")
            raise ValueError(f"the decoder crashed on it (exit status {status})")
        _idle.append(process)
    answer = json.loads(line)
    if "error" in answer:
        raise ValueError(answer["error"])
    return answer["result"]


def _take() -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while (process := _idle.pop()).poll() is not None:
            _stop(process)
        return process
    return subprocess.Popen(
        [sys.executable, "-P", _SCRIPT],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        process.kill()


@atexit.register
def stop_decoders() -> None:
    while _idle:
        _stop(_idle.pop())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # Two processes must not share one pipe.
