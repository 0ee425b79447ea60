import ctypes
import json
import os
import resource
import shutil
import signal
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import snellen
from snellen.core.call import Call, Reply
from snellen.core.model import ModelCard
from snellen.store.calls import CallLog
from snellen.store.lines import to_line
from tests.support.commands import colour_quiz, right_where
from tests.support.hub_copies import png

CARD = ModelCard(label="m", identity={"name": "m"})


def run_quiz(tmp_path, store="store"):
    quiz = colour_quiz(tmp_path)
    return snellen.run(quiz, right_where(lambda n: n < 7), id="v1", store=tmp_path / store)


@given(texts=st.lists(st.text(), min_size=1, max_size=5), data=st.data())
def test_damage_anywhere_never_yields_a_wrong_reply(tmp_path_factory, texts, data):
    store = tmp_path_factory.mktemp("store")
    log = CallLog(store, CARD, print)
    calls = [Call(key=str(n), at=1.0, reply=Reply(text=text)) for n, text in enumerate(texts)]
    for call in calls:
        log.append(call, None)
    log.close()
    assert [CallLog(store, CARD, print).find(call.key) for call in calls] == calls
    (path,) = store.glob("calls/*/*.jsonl")
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    found = [CallLog(store, CARD, lambda _: None).find(call.key) for call in calls]
    assert all(each in (None, call) for each, call in zip(found, calls, strict=True))
    assert found.count(None) <= 2  # A damaged line end joins two records.


def test_a_torn_record_is_reported_and_asked_again(tmp_path, caplog):
    run_quiz(tmp_path)
    (path,) = tmp_path.glob("store/calls/*/*.jsonl")
    path.write_bytes(path.read_bytes()[:-20])
    assert run_quiz(tmp_path).calls == {"made": 1, "reused": 9}
    assert f"{path}, line 11: skipped" in caplog.text


def test_a_run_with_a_damaged_line_is_incomplete(tmp_path):
    run = run_quiz(tmp_path)
    (path,) = tmp_path.glob("store/runs/*.jsonl")
    path.write_text(path.read_text().replace("[3] Which", "[3] which"))
    damaged = snellen.load(run.id, store=tmp_path / "store")
    assert (damaged.complete, damaged.counts["pending"], damaged.counts["items"]) == (False, 1, 10)


def test_damage_to_a_format_number_costs_only_its_record(tmp_path):
    run_quiz(tmp_path)
    (path,) = tmp_path.glob("store/calls/*/*.jsonl")
    path.write_text('{"format":9,'.join(path.read_text().rsplit('{"format":1,', 1)))
    assert run_quiz(tmp_path).calls == {"made": 1, "reused": 9}


def test_a_store_works_after_a_move(tmp_path):
    run = run_quiz(tmp_path)
    shutil.move(tmp_path / "store", tmp_path / "moved")
    assert snellen.load(run.id, store=tmp_path / "moved").to_dict() == run.to_dict()
    assert run_quiz(tmp_path, "moved").calls["made"] == 0


def test_a_store_that_cannot_be_written_stops_the_run_before_any_call(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(snellen.InputError, match="can't write to the store"):
        snellen.run(
            colour_quiz(tmp_path), lambda *_: pytest.fail("called"), store=tmp_path / "file"
        )


def test_a_read_only_store_gives_what_it_has_and_no_call_is_made(cli, tmp_path):
    def obey_permissions():
        """Root too: PR_CAPBSET_DROP of CAP_DAC_OVERRIDE."""
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(24, 1)

    def started(*arguments):
        command = [sys.executable, "-m", "snellen", *arguments, "--json"]
        return subprocess.run(command, preexec_fn=obey_permissions, capture_output=True, text=True)

    (tmp_path / "loud.py").write_text("def m(prompt, images): print('called'); return 'A'")
    command = ("run", colour_quiz(tmp_path, 4), "-m", "py:loud.py:m,id=1")
    cli(*command)
    for path in [store := tmp_path / "snellen-runs", *store.rglob("*")]:
        path.chmod(0o555)
    old, new = started(*command), started(*command, "--max-tokens", "7")
    assert (old.returncode, json.loads(old.stdout)["runs"][0]["value"]) == (0, 25)
    assert (new.returncode, "called" in new.stdout + new.stderr) == (2, False)
    assert "error: snellen-runs: can't write to the store: Permission denied" in new.stderr


def test_changed_data_gives_a_new_run_and_leaves_the_old_one_as_it_was(tmp_path):
    quiz, store = colour_quiz(tmp_path), tmp_path / "store"

    def run():
        return snellen.run(quiz, right_where(lambda n: True), id="v1", store=store)

    old = run()
    (tmp_path / "3.png").write_bytes(png("yellow"))
    quiz.write_text(quiz.read_text().replace('"answer": "red"', '"answer": "blue"', 1))
    new = run()
    assert (new.calls, new.value) == ({"made": 1, "reused": 9}, 90)
    assert new.protocol.id != old.protocol.id
    quiz.unlink()
    assert snellen.load(old.id, store=store).to_dict() == old.to_dict()


def test_an_image_that_changes_during_a_run_fails_its_item(tmp_path):
    def meddler(prompt, images):
        (tmp_path / "9.png").write_bytes(png("green"))
        return "A"

    run = snellen.run(colour_quiz(tmp_path), meddler, store=tmp_path / "store")
    assert [item["id"] for item in run.items if item["status"] == "failed"] == ["q9"]
    assert "changed during the run" in run.items[9]["error"]


def test_the_draft_of_a_killed_writer_is_cleared_away_but_not_a_recent_one(tmp_path):
    (runs := tmp_path / "store/runs").mkdir(parents=True)
    for name in ("a.0123abcd.tmp", "b.0123abcd.tmp"):
        (runs / name).touch()
    os.utime(runs / "a.0123abcd.tmp", (0, 0))
    run_quiz(tmp_path)
    assert [path.name for path in runs.glob("*.tmp")] == ["b.0123abcd.tmp"]


def test_a_disk_that_fills_up_loses_no_recorded_reply(tmp_path):
    def small_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    (tmp_path / "wordy.py").write_text("def m(prompt, images): return 'Answer: A' + ' ' * 4000")
    command = [sys.executable, "-B", "-m", "snellen", "run", colour_quiz(tmp_path)]
    command += ["-m", "py:wordy.py:m,id=1"]
    options = {"cwd": tmp_path, "capture_output": True, "text": True}
    full = subprocess.run(command, preexec_fn=small_files, **options)
    assert full.returncode == 3
    assert "can't write to the store" in full.stderr
    assert "Traceback" not in full.stderr
    assert "6 calls made, 4 reused" in subprocess.run(command, **options).stdout


def test_an_unknown_kind_of_record_asks_for_an_upgrade(tmp_path, caplog):
    run, newer = run_quiz(tmp_path), to_line({"hologram": {}})
    (calls,) = tmp_path.glob("store/calls/*/*.jsonl")
    calls.write_bytes(calls.read_bytes() + newer)
    assert run_quiz(tmp_path).calls == {"made": 0, "reused": 10}
    assert "Upgrade Snellen" in caplog.text
    assert "damaged" not in caplog.text
    (path,) = tmp_path.glob("store/runs/*.jsonl")
    path.write_bytes(newer + path.read_bytes().partition(b"\n")[2])
    with pytest.raises(snellen.InputError, match="Upgrade Snellen"):
        snellen.load(run.id, store=tmp_path / "store")
