"""A script in place of `vllm`, `sglang` or `llama-server`, with a child that ignores SIGTERM.

It writes what happens to it into the file STAND_IN_EVENTS. `--fault` makes it go wrong.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("--host")
parser.add_argument("--port", type=int)
parser.add_argument("--served-model-name", "--alias", dest="name")
parser.add_argument("--fault")
flags, _ = parser.parse_known_args()


def tell(event, **facts):
    with open(os.environ["STAND_IN_EVENTS"], "a") as file:  # noqa: PTH123
        file.write(json.dumps({"event": event, "name": flags.name, **facts}) + "\n")


class Handler(BaseHTTPRequestHandler):
    loading = 1

    def do_GET(self):
        if self.path == "/v1/models":
            name = "snellen-other" if flags.fault == "other" else flags.name
            return self.reply(200, {"data": [{"id": name}]})
        Handler.loading -= flags.fault != "loads"
        return self.reply(503 if Handler.loading >= 0 else 200, {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        del body["messages"]
        tell("request", headers=dict(self.headers), body=body, early=Handler.loading >= 0)
        if flags.fault == "crashes":
            print("RuntimeError: a kernel failed", flush=True)
            os._exit(9)
        if flags.fault == "hangs":
            time.sleep(600)
        self.reply(200, {"choices": [{"message": {"content": "A"}, "finish_reason": "stop"}]})

    def reply(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def stop(*arguments):
    tell("stop")
    os._exit(0)


signal.signal(signal.SIGTERM, signal.SIG_IGN)
child = subprocess.Popen(["sleep", "600"])
signal.signal(signal.SIGTERM, stop)
tell("start", arguments=sys.argv[1:], env=list(os.environ), pids=[os.getpid(), child.pid])
if flags.fault == "dies":
    print("torch.OutOfMemoryError: CUDA out of memory", *["  a traceback"] * 60, sep="\n")
    sys.exit(3)
ThreadingHTTPServer((flags.host, flags.port), Handler).serve_forever()
