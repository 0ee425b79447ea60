import shutil

import pytest

from snellen.core.call import Call, Reply
from snellen.core.model import ModelCard
from snellen.store import call_index
from snellen.store.calls import CallLog
from snellen.store.lines import to_line

CARD = ModelCard(label="m", identity={"name": "m"})
CALLS = [Call(key=f"key {n}", at=1.0, reply=Reply(text=f"[{n}]" * 4000)) for n in range(100)]


def write(store, calls):
    log = CallLog(store, CARD, print)
    for call in calls:
        log.append(call, None)
    log.close()


def found(store, calls=CALLS, warn=print):
    log = CallLog(store, CARD, warn)
    return [log.find(call.key) for call in calls]


@pytest.fixture
def store(tmp_path):
    write(tmp_path / "store", CALLS)
    return tmp_path / "store"


def test_an_indexed_log_is_not_read_again_even_in_a_copy(store, tmp_path, monkeypatch):
    copy = shutil.copytree(store, tmp_path / "copy", copy_function=shutil.copyfile)
    scan_lines, scanned = call_index.scan_lines, []

    def counted(*arguments):
        for each in scan_lines(*arguments):
            scanned.append(each)
            yield each

    monkeypatch.setattr(call_index, "scan_lines", counted)
    assert found(store) == found(copy) == CALLS
    assert not scanned


@pytest.mark.parametrize(
    "damage", [None, lambda data: data[:99], lambda data: data[:-9] + b"x" * 9]
)
def test_a_deleted_or_damaged_index_is_rebuilt(store, damage):
    (path,) = store.glob("index/*")
    whole = path.read_bytes()
    path.unlink()
    if damage:
        path.write_bytes(damage(whole))
    assert found(store) == CALLS
    assert path.read_bytes() == whole


def test_an_index_that_cannot_be_written_is_done_without(store):
    shutil.rmtree(store / "index")
    (store / "index").write_text("")
    assert found(store) == CALLS


def test_an_old_index_misses_no_later_call(store):
    newer = Call(key="key 0", at=2.0, reply=Reply(text="newer"))
    appended = Call(key="appended", at=2.0, reply=Reply(text="by another writer"))
    (path,) = store.glob("calls/*/*.jsonl")
    watching = CallLog(store, CARD, lambda _: None)
    assert watching.find("key 0") == CALLS[0]
    write(store, [newer])
    line = to_line({"call": appended})
    for part in (line[:20], line[20:]):
        with path.open("ab") as file:
            file.write(part)
        assert watching.catch_up()
    assert [watching.find("key 0"), watching.find("appended")] == [newer, appended]
    assert found(store, [newer, appended]) == [newer, appended]


def test_damage_under_the_index_is_reported_each_time_and_a_repair_is_seen(store):
    (path,) = store.glob("calls/*/*.jsonl")
    whole = path.read_bytes()
    path.write_bytes(whole.replace(b"[7][7]", b"[7][8]", 1))
    for _ in range(2):
        warnings = []
        assert found(store, warn=warnings.append) == [*CALLS[:7], None, *CALLS[8:]]
        assert warnings == [f"{path}, line 9: skipped, since the record is torn or damaged"]
    path.write_bytes(whole)
    assert found(store) == CALLS


def test_a_deleted_or_shortened_file_leaves_the_index(store):
    (path,) = store.glob("calls/*/*.jsonl")
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([lines[0], *lines[2:]]))
    assert found(store) == [None, *CALLS[1:]]
    path.unlink()
    assert found(store) == [None] * len(CALLS)


def test_keys_of_one_checksum_keep_their_own_replies(tmp_path):
    calls = [Call(key=key, at=1.0, reply=Reply(text=key)) for key in ("plumless", "buckeroo")]
    write(tmp_path, calls)
    assert found(tmp_path, calls) == calls
