"""What is downloaded from the Hub, by the real clients, from a stand-in that counts bytes."""

import errno
import io
import random
import shutil
from pathlib import Path

import datasets
import PIL.Image
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from snellen.core.errors import InputError
from snellen.datasets.formats.arrow import from_arrow
from snellen.datasets.sources.hub import Hub, load_rows
from tests.support.hub_stand_in import stand_in_hub

FIRST, SECOND = "lmms-lab-encoder/textvqa", "lmms-lab/textvqa"
GROUP_ROWS = 4
MODEL = "py:model.py:answer,id=v1"


def picture(seed):
    buffer = io.BytesIO()
    noise = random.Random(seed).randbytes(100 * 100 * 3)
    PIL.Image.frombytes("RGB", (100, 100), noise).save(buffer, "PNG", compress_level=0)
    return buffer.getvalue()


def parquet(columns):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer, row_group_size=GROUP_ROWS)
    return buffer.getvalue()


def shard(numbers):
    return parquet(
        {
            "question_id": list(numbers),
            "image": [{"bytes": picture(n), "path": f"{n}.png"} for n in numbers],
            "question": [f"What does sign {n} say?" for n in numbers],
            "answers": [["stop"] * 10 for _ in numbers],
        }
    )


FILES = {
    "README.md": b"Signs.",
    "data/train-00000-of-00001.parquet": shard(range(200, 208)),
    "data/validation-00000-of-00002.parquet": shard(range(40)),
    "data/validation-00001-of-00002.parquet": shard(range(40, 80)),
}
SPLIT_BYTES = sum(len(data) for name, data in FILES.items() if "validation" in name)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.py").write_text("def answer(prompt, images):\n    return 'stop'\n")
    with stand_in_hub(monkeypatch, tmp_path / "home") as hub:
        hub.repos[FIRST] = dict(FILES)
        yield hub


@pytest.fixture
def run(cli):
    return lambda *flags: cli("run", "textvqa", "-m", MODEL, "--json", *flags)


def go_offline(hub, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    hub.asked.clear()


def bytes_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return sum(path.stat().st_size for path in files)


def test_a_sample_downloads_only_its_pictures_and_a_repeat_nothing(hub, run, tmp_path):
    first = run("--limit", 2)
    assert first.status == 0, first.err
    assert not any("train" in name for name in hub.served)
    footers, two_groups = 2 * 2**16, 2 * GROUP_ROWS * len(picture(0))
    assert hub.served.total() < 1.1 * (footers + two_groups) < SPLIT_BYTES / 5
    assert bytes_in(tmp_path / "home") < 1.05 * hub.served.total()
    said = [line for line in first.err.splitlines() if line.startswith(FIRST)]
    assert said[0] == f"{FIRST} validation: 2.4 MB in 2 files on the Hub"
    assert [line.rpartition(" of ")[2] for line in said[1:]] == ["text", "pictures"]

    hub.served.clear()
    again = run("--limit", 2)
    assert (hub.served, again.run["calls"]["made"]) == ({}, 0)
    assert "download" not in again.err


def test_a_sample_that_ran_runs_offline_and_a_larger_one_says_to_fetch(hub, run, monkeypatch):
    first = run("--limit", 2)
    go_offline(hub, monkeypatch)
    assert run("--limit", 2, "--fresh").run["protocol"] == first.run["protocol"]
    larger = run("--limit", 30)
    assert (larger.status, "snellen fetch" in larger.err, hub.asked) == (2, True, [])


@pytest.mark.parametrize("takes_ranges", [True, False])
def test_fetch_takes_each_byte_once_and_then_runs_work_offline(
    hub, cli, run, monkeypatch, tmp_path, takes_ranges
):
    hub.takes_ranges = takes_ranges
    run("--limit", 2)
    assert cli("fetch", "textvqa").status == 0
    assert hub.served.total() == SPLIT_BYTES
    assert bytes_in(tmp_path / "home") < 1.01 * SPLIT_BYTES
    go_offline(hub, monkeypatch)
    outcome = run()
    assert (outcome.status, outcome.run["calls"]["made"], hub.asked) == (0, 78, [])


@pytest.mark.parametrize("offline", [True, False])
def test_what_datasets_has_cached_serves_with_the_same_protocol(
    hub, run, monkeypatch, tmp_path, offline
):
    ranged = run("--limit", 5)
    shutil.rmtree(tmp_path / "home")
    datasets.load_dataset(FIRST)
    shutil.rmtree(tmp_path / "home/hub")
    hub.served.clear()
    if offline:
        go_offline(hub, monkeypatch)
    cached = run("--limit", 5)
    assert (cached.run["id"], cached.run["protocol"]) == (ranged.run["id"], ranged.run["protocol"])
    assert (hub.served, cached.run["calls"]["made"]) == ({}, 0)


def test_a_new_commit_downloads_only_the_files_that_changed(hub, cli):
    cli("fetch", "textvqa")
    hub.served.clear()
    changed = "data/validation-00001-of-00002.parquet"
    hub.repos[FIRST][changed] = shard(range(40, 44))
    assert f"44 items from {FIRST} at revision {hub.commit(FIRST)}" in cli("fetch", "textvqa").out
    assert list(hub.served) == [f"{FIRST}/{changed}"]


def test_an_id_that_is_gone_leads_to_the_next(hub, cli):
    hub.repos[SECOND] = hub.repos.pop(FIRST)
    assert f"80 items from {SECOND}" in cli("fetch", "textvqa").out


def test_a_picture_that_cant_be_downloaded_stops_the_run(hub, run):
    load_rows(Hub((FIRST,)), "validation")
    hub.refuses_files = True
    outcome = run("--limit", 2)
    assert (outcome.status, "is gated" in outcome.err) == (2, True)


@pytest.mark.parametrize("found", ["beforehand", "in a range", "in datasets"])
def test_a_full_disk_is_said_and_the_next_id_is_not_tried(hub, monkeypatch, found):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    hub.repos[SECOND] = hub.repos[FIRST]
    if found == "beforehand":
        usage = shutil.disk_usage(".")._replace(free=100)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    elif found == "in a range":
        monkeypatch.setattr("os.fsync", full)
    else:
        hub.repos[FIRST] = {"validation.csv": b"question,answer\nWhy?,So\nHow?,So\n"}
        monkeypatch.setattr(datasets.arrow_writer.ArrowWriter, "write_table", full)
    with pytest.raises(InputError, match=r"can't be saved.*Free some disk space"):
        load_rows(Hub((FIRST, SECOND)), "validation")
    assert not any(SECOND in path for path in hub.asked)


def _image(n):
    return {"bytes": picture(n), "path": None}


def _card(**types):
    features = "".join(f"  - name: {name}\n    dtype: {kind}\n" for name, kind in types.items())
    return f"---\ndataset_info:\n  features:\n{features}---\n".encode()


_NUMBERS = range(20)
LAYOUTS = {
    "lists": {"image": [[_image(n)] * (n % 3) for n in _NUMBERS]},
    "gaps": {"image": [_image(n) if n % 3 else None for n in _NUMBERS]},
    "empty objects": {
        "image": [_image(n) if n % 7 else {"bytes": None, "path": None} for n in _NUMBERS]
    },
    "plain bytes": {"image": [picture(n) for n in _NUMBERS]},
    "plain bytes with gaps": {"image": [picture(n) if n % 7 else None for n in _NUMBERS]},
    "cast": {"image": [_image(n) for n in _NUMBERS]},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_rows_are_those_that_datasets_gives(hub, layout):
    def seen(table):
        return [
            (row.where, row.value("answer"), [(i.name, i.digest) for i in row.images("image")])
            for row in table.rows
        ]

    data = parquet(LAYOUTS[layout] | {"answer": list(_NUMBERS)})
    card = _card(image="image", answer="string") if layout == "cast" else b""
    hub.repos["lab/set"] = {"README.md": card, "test.parquet": data, "train.parquet": data}
    table = load_rows(Hub(("lab/set",)), "test")
    if layout in ("lists", "gaps", "plain bytes"):
        assert hub.served.total() < len(data) / 4
    ours = seen(table)
    assert list(hub.served) == ["lab/set/test.parquet"]
    theirs = datasets.load_dataset("lab/set", split="test").data.table
    assert ours == seen(from_arrow(theirs, "set test", Path("data")))


def test_of_another_format_only_the_split_is_taken(hub, monkeypatch, caplog):
    caplog.set_level("INFO", "snellen")
    csv = b"question,answer\nHow many?,None\n"
    hub.repos["lab/set"] = {"README.md": b"", "test.csv": csv, "train.csv": csv * 2}
    assert load_rows(Hub(("lab/set",)), "test").rows[0].text("answer") == "None"
    assert hub.served == {"lab/set/test.csv": len(csv)}
    assert "lab/set: downloading 0.1 kB of data" in caplog.text
    assert set(datasets.load_dataset("lab/set")) == {"train", "test"}
    go_offline(hub, monkeypatch)
    assert load_rows(Hub(("lab/set",)), "test").rows[0].text("answer") == "None"
