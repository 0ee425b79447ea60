"""A stand-in for the Hugging Face Hub on loopback, which counts the bytes it serves."""

import json
import re
import threading
from collections import Counter
from contextlib import contextmanager
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

_API = re.compile(
    r"/api/(?:datasets|models)/([^/]+/[^/]+)(?:/(revision|tree|paths-info)/[^/]+/?(.*))?"
)
_FILE = re.compile(r"(?:/datasets)?/([^/]+/[^/]+)/resolve/[^/]+/(.+)")


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}
        """Each id's files, by path."""
        self.served = Counter()
        """Bytes of each file, by `ID/PATH`, but for READMEs."""
        self.asked = []
        self.takes_ranges = True
        self.refuses_files = False
        self.lock = threading.Lock()

    def commit(self, id_):
        return sha1(repr(sorted(self.repos[id_].items())).encode()).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        path = unquote(url.path)
        self.server.asked.append(path)
        found = _API.fullmatch(path) or _FILE.fullmatch(path)
        if not found or found[1] not in self.server.repos:
            return self.reply(404, error="RepoNotFound")
        files, commit = self.server.repos[found[1]], self.server.commit(found[1])
        if found.re is _FILE:
            return self.file(found[1], found[2], commit)
        if found[2] in (None, "revision"):
            info = {"id": found[1], "sha": commit, "siblings": [{"rfilename": f} for f in files]}
            return self.reply(200, json.dumps(info).encode())
        deep = found[2] == "paths-info" or "recursive=true" in url.query.lower()
        entries = [each for each in _tree(files) if _is_within(each["path"], found[3], deep)]
        if not entries:
            return self.reply(404, error="EntryNotFound")
        return self.reply(200, json.dumps(entries).encode())

    do_HEAD = do_POST = do_GET

    def file(self, id_, name, commit):
        data = self.server.repos[id_].get(name)
        if data is None:
            return self.reply(404, error="EntryNotFound")
        if self.server.refuses_files and name != "README.md":
            return self.reply(401, error="GatedRepo")
        headers = {"ETag": f'"{sha1(data).hexdigest()}"', "X-Repo-Commit": commit}
        span = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        partial = span and self.server.takes_ranges
        data = data[int(span[1]) : int(span[2]) + 1] if partial else data
        if self.command == "GET" and name != "README.md":
            with self.server.lock:
                self.server.served[f"{id_}/{name}"] += len(data)
        return self.reply(206 if partial else 200, data, **headers)

    def reply(self, status, body=b"", error="", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "X-Error-Code": error, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def _tree(files):
    for folder in {path.rpartition("/")[0] for path in files} - {""}:
        yield {"type": "directory", "path": folder, "oid": "0" * 40}
    for path, data in files.items():
        yield {"type": "file", "path": path, "size": len(data), "oid": sha1(data).hexdigest()}


def _is_within(path, folder, deep):
    parent = path.rpartition("/")[0]
    return parent == folder or (deep and (not folder or parent.startswith(f"{folder}/")))


@contextmanager
def stand_in_hub(monkeypatch, home):
    """Points the real clients in this process at a new stand-in, with their caches in `home`."""
    import datasets
    from huggingface_hub import HfFileSystem, constants

    with StandInHub() as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        for module, name, value in [
            (constants, "ENDPOINT", hub.url),
            (constants, "HUGGINGFACE_CO_URL_TEMPLATE", template),
            (constants, "HF_HUB_CACHE", str(home / "hub")),
            (constants, "HF_HUB_OFFLINE", False),
            (constants, "HF_HUB_DISABLE_TELEMETRY", True),
            (constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True),
            (datasets.config, "HF_ENDPOINT", hub.url),
            (datasets.config, "HF_DATASETS_CACHE", home / "datasets"),
            (datasets.config, "DOWNLOADED_DATASETS_PATH", home / "datasets/downloads"),
            (datasets.config, "HF_HUB_OFFLINE", False),
            (datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False),
            (datasets.config, "USE_PARQUET_EXPORT", False),
        ]:
            monkeypatch.setattr(module, name, value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        _refuse_other_hosts(monkeypatch)
        HfFileSystem.clear_instance_cache()
        try:
            yield hub
        finally:
            hub.shutdown()
            HfFileSystem.clear_instance_cache()


def _refuse_other_hosts(monkeypatch):
    import socket

    resolve = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        assert host == "127.0.0.1", f"the test tried to reach {host}"
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
