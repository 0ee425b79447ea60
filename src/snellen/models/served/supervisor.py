"""A script: `supervisor.py LOG COMMAND...` runs a server until Snellen closes its input or dies.

A killed process can't clean up, so this one does it. It leads a new process group, and ends that
whole group, itself included. It needs only the standard library.
"""

import os
import select
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

GRACE_SECONDS = 10


def supervise(log: Path, command: list[str]) -> None:
    parent = os.getppid()
    signals: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: signals.append(number))
    try:
        server = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    except OSError as error:
        sys.exit(f"{command[0]} can't be run: {error.strerror}")
    try:
        while (status := server.poll()) is None:
            # A fork of Snellen may hold the input open after Snellen has died.
            if select.select([sys.stdin], [], [], 0.05)[0] or os.getppid() != parent or signals:
                log.unlink(missing_ok=True)
                break
        else:
            how = f"exited with status {status}" if status >= 0 else f"got signal {-status}"
            print(f"[the server {how}]", flush=True)
        os.killpg(0, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            server.wait(GRACE_SECONDS)
    finally:
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    supervise(Path(sys.argv[1]), sys.argv[2:])
