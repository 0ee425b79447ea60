import json
import os
import subprocess
import sys
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from snellen.core.errors import InputError
from snellen.datasets.own.mapping import read_mapping
from snellen.datasets.sources.hub import Hub, load_rows

COMMIT = "c0ffee" + "0" * 34
SUBJECTS = ("Art", "Math")
CARD = "---\nconfigs:\n{}---\n".format(
    "".join(
        f"- config_name: {name}\n  data_files:\n  - split: val\n    path: {name}/val-*\n"
        for name in SUBJECTS
    )
)


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)


@pytest.fixture
def repo(tmp_path):
    for name in SUBJECTS:
        (tmp_path / "repo" / name).mkdir(parents=True)
        for split in ("val", "test"):
            cells = {
                "query": [f"{name} {split} {at}" for at in (1, 2)],
                "choices": [["2", "0", "1"]] * 2,
                "label": [0, 2],
                "image": [{"bytes": name.encode() * 999, "path": "x.png"}, None],
            }
            pq.write_table(
                pa.table(cells), tmp_path / f"repo/{name}/{split}-00000-of-00001.parquet"
            )
    (tmp_path / "repo/README.md").write_text(CARD)
    return tmp_path / "repo"


def assert_both_subjects(table):
    assert [(row.position, row.text("query")) for row in table.rows] == [
        (1, "Art val 1"),
        (2, "Art val 2"),
        (3, "Math val 1"),
        (4, "Math val 2"),
    ]
    images = [[image.read() for image in row.images("image")] for row in table.rows]
    assert images == [[b"Art" * 999], [], [b"Math" * 999], []]


def test_configs_are_joined_from_the_first_id_that_loads(repo):
    assert_both_subjects(load_rows(Hub(("moved/away", str(repo)), SUBJECTS), "val"))


@pytest.mark.parametrize("has_card", [True, False])
def test_a_copy_of_the_repository_stands_in_for_the_hub(repo, has_card):
    if not has_card:
        (repo / "README.md").unlink()
    assert_both_subjects(load_rows(Hub(("a/b",), SUBJECTS), "val", local=repo))


def test_a_saved_data_set_stands_in_for_the_hub(repo, tmp_path):
    parts = [datasets.load_dataset(str(repo), name, split="val") for name in SUBJECTS]
    whole = datasets.concatenate_datasets(parts).cast_column("image", datasets.Image())
    datasets.DatasetDict(val=whole).save_to_disk(tmp_path / "saved")
    assert_both_subjects(load_rows(Hub(("a/b",), SUBJECTS), "val", local=tmp_path / "saved"))


def test_another_config_or_split_is_never_taken_for_the_one_wanted(repo):
    for configs, split in [(("Music",), "val"), (("Art",), "dev")]:
        with pytest.raises(InputError, match="no data for the split"):
            load_rows(Hub(("a/b",), configs), split, local=repo)
    partial = load_rows(Hub(("a/b",), ("Art", "Music")), "val", local=repo)
    assert partial.warnings == ("the copy lacks these configs: Music",)


def test_a_schema_that_differs_names_the_columns_wanted_and_found(repo):
    with pytest.raises(InputError, match=r"wanted: question, image\. Columns found: query, choi"):
        load_rows(Hub((str(repo),), ("Art",)), "val", columns=["question", "image"])


def test_an_unreachable_set_says_how_to_go_on():
    with pytest.raises(InputError, match=r"a/b couldn't be loaded.*snellen fetch.*--data"):
        load_rows(Hub(("a/b",)), "val")


def test_a_data_sets_code_is_never_run(repo):
    (repo / "repo.py").write_text(f"open({str(repo / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="never runs"):
        load_rows(Hub((str(repo),), SUBJECTS), "val")
    assert_both_subjects(load_rows(Hub(("a/b",), SUBJECTS), "val", local=repo))
    assert not (repo / "ran").exists()


class StandInHub(BaseHTTPRequestHandler):
    """Serves `lab/open`, which is one CSV file, and turns away `lab/gated`."""

    files = {"README.md": b"A data set.", "test.csv": b"question,answer\nHow many?,None\n"}

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        name = path.rpartition("/")[2]
        tree = [
            {"type": "file", "path": file, "size": len(data), "oid": sha1(data).hexdigest()}
            for file, data in self.files.items()
        ]
        if "gated" in path:
            return self.reply(401, b"", "GatedRepo")
        if "/resolve/" in path and name in self.files:
            return self.reply(200, self.files[name])
        if path.endswith((f"/tree/{COMMIT}", "/paths-info/" + COMMIT)):
            return self.reply(200, json.dumps(tree).encode())
        if "/revision/" in path or path.endswith("/lab/open"):
            return self.reply(200, json.dumps({"id": "lab/open", "sha": COMMIT}).encode())
        return self.reply(404, b"", "EntryNotFound")

    do_HEAD = do_POST = do_GET

    def reply(self, status, body, error=""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{sha1(body).hexdigest()}"')
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("X-Error-Code", error)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


# With a named revision, `datasets` talks to HF_ENDPOINT alone.
CLIENT = """
import sys
from snellen.core.errors import InputError
from snellen.datasets.sources.hub import Hub, load_rows
for id_, revision in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        table = load_rows(Hub((id_,), revision=revision), "test")
        print(table.revision, table.rows[0].text("answer"))
    except InputError as error:
        print(error)
"""


def test_a_download_records_its_commit_and_then_works_offline(tmp_path):
    def client(offline, *arguments):
        env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "home"),
            "HF_HUB_OFFLINE": offline,
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
        }
        command = [sys.executable, "-c", CLIENT, *arguments]
        return subprocess.check_output(command, env=env, text=True).splitlines()

    with ThreadingHTTPServer(("127.0.0.1", 0), StandInHub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        loaded, gated = client("0", "lab/open", "v1", "lab/gated", "v1")
        server.shutdown()
    cached, stale = client("1", "lab/open", "v1", "lab/open", "1" * 40)
    assert loaded == cached == f"{COMMIT} None"
    assert "lab/gated is gated" in gated
    assert f"the cache holds revision {COMMIT}" in stale


MAPPING = """
path = 'repo'
config = "Art"
split = "val"
answer_is = "index0"
[columns]
question = "query"
answer = "label"
[protocol]
max_tokens = 9
"""


def test_a_mapping_names_only_what_is_unusual(repo):
    (path := repo.with_name("art.toml")).write_text(MAPPING)
    mapping = read_mapping(path)
    assert (mapping.name, mapping.protocol) == ("art", {"max_tokens": 9})
    first, second = mapping.load().cases
    assert (first.gold, second.gold) == (("A",), ("C",))
    assert (first.item.options, len(first.item.images)) == (("2", "0", "1"), 1)
    assert first.item.groups == {}
    assert mapping.load(split="test").cases[0].item.question == "Art test 1"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("question", "qestion", 'Did you mean "question"'),
        ('"label"', '"gold"', "no column gold"),
        ("index0", "index", "index1"),
        ("path = 'repo'", "", "either path"),
        ('"val"', "3", "split"),
        ("[protocol]\nmax_tokens", "name", "above the line"),
    ],
)
def test_a_faulty_mapping_names_the_key(repo, old, new, cause):
    (path := repo.with_name("art.toml")).write_text(MAPPING.replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_mapping(path).load()
