"""Files that rows name, out of folders and archives: here, or on a stand-in for the Hub."""

import io
import random
import tarfile
import zipfile
from itertools import count

import datasets
import pytest

from snellen.core.errors import BadImage, InputError
from snellen.core.item import Case, Item
from snellen.datasets.sources import hub_files, packed
from snellen.datasets.sources.data_files import HubFiles, LocalFiles, fetch_files
from tests.support.hub_stand_in import stand_in_hub

ID = "someone/clips"
SIZE = 300_000
CLIPS = {f"data/{n}.mp4": random.Random(n).randbytes(SIZE) for n in range(8)}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


TAR = tarred(CLIPS)
LAYOUTS = {
    "loose": CLIPS,
    "deflated": {"chunks/videos_01.zip": zipped(CLIPS)},
    "stored": {"videos.zip": zipped(CLIPS, zipfile.ZIP_STORED)},
    "tar": {"videos.tar": TAR},
    "split tar": {"v.tar.part.aa": TAR[:1_000_000], "v.tar.part.ab": TAR[1_000_000:]},
}


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with stand_in_hub(monkeypatch, tmp_path / "home") as hub:
        yield hub


def on_hub(hub, files=None):
    hub.repos[ID] = files or hub.repos[ID]
    return HubFiles(ID, hub.commit(ID))


def copy(folder, files):
    for name, data in files.items():
        (folder / "copy" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "copy" / name).write_bytes(data)
    return LocalFiles(folder / "copy")


def cut_off_at(monkeypatch, request):
    get, numbers = hub_files._get, count(1)

    def flaky(*arguments):
        if next(numbers) == request:
            raise InputError("the connection was lost")
        return get(*arguments)

    monkeypatch.setattr(hub_files, "_get", flaky)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_the_wanted_file_is_downloaded_and_only_once(hub, layout, monkeypatch):
    files = on_hub(hub, LAYOUTS[layout])
    media = [files.medium("video", f"{n}.mp4") for n in range(8)]
    assert not hub.asked
    assert media[3].read() == media[3].path.read_bytes() == CLIPS["data/3.mp4"]
    headers = 10 * 2**16 if "tar" in layout else 2**17
    assert SIZE <= hub.served.total() < SIZE + headers

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    hub.asked.clear()
    assert on_hub(hub).medium("video", "3.mp4").digest == media[3].digest
    with pytest.raises(InputError, match="snellen fetch"):
        on_hub(hub).medium("video", "4.mp4").read()
    assert not hub.asked


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_local_copy_needs_no_unpacking(layout, tmp_path):
    files = copy(tmp_path, LAYOUTS[layout])
    assert {name: files.medium("video", name).read() for name in CLIPS} == CLIPS
    assert files.image("no.png", "5.MP4").read() == CLIPS["data/5.mp4"]
    assert not files.has("other/5.mp4")


@pytest.mark.parametrize("layout", ["loose", "deflated", "split tar"])
def test_a_download_that_was_cut_off_is_resumed(hub, layout, monkeypatch):
    assert not on_hub(hub, LAYOUTS[layout]).has("none.mp4")
    hub.served.clear()
    monkeypatch.setattr(packed, "REQUEST_BYTES", 50_000)
    cut_off_at(monkeypatch, 4)
    with pytest.raises(InputError, match="lost"):
        on_hub(hub).medium("video", "3.mp4").read()
    assert on_hub(hub).medium("video", "3.mp4").read() == CLIPS["data/3.mp4"]
    assert hub.served.total() < SIZE + 1000


def test_the_listing_of_a_tar_is_resumed(hub, monkeypatch):
    cut_off_at(monkeypatch, 6)
    with pytest.raises(InputError, match="lost"):
        on_hub(hub, LAYOUTS["tar"]).has("7.mp4")
    hub.asked.clear()
    assert on_hub(hub).has("0.mp4")
    assert len(hub.asked) <= 5
    assert {name: on_hub(hub).medium("video", name).read() for name in CLIPS} == CLIPS


def test_a_host_without_ranges_sends_the_archive_once(hub):
    hub.takes_ranges = False
    files = on_hub(hub, LAYOUTS["stored"])
    assert {name: files.medium("video", name).read() for name in CLIPS} == CLIPS
    assert hub.served.total() == len(LAYOUTS["stored"]["videos.zip"])


def test_a_new_commit_downloads_only_what_changed(hub):
    on_hub(hub, LAYOUTS["stored"]).medium("video", "1.mp4").read()
    hub.served.clear()
    later = on_hub(hub, LAYOUTS["stored"] | {"notes.txt": b"new"})
    assert later.medium("video", "1.mp4").read() == CLIPS["data/1.mp4"]
    assert not hub.served


def test_missing_and_damaged_files_are_named_and_fail_alone(hub, caplog):
    data = bytearray(LAYOUTS["stored"]["videos.zip"])
    data[1000] ^= 1
    files = on_hub(hub, {"videos.zip": bytes(data)})
    media = [files.medium("video", f"{n}.mp4") for n in (0, 1, 9)]
    fetch_files([Case(item=Item(id="1", question="?", media=tuple(media)), kind="text")])
    assert "0.mp4: its copy in videos.zip is damaged" in caplog.text
    assert "has no file 9.mp4" in caplog.text
    assert [each.digest == "unreadable" for each in media] == [True, False, True]


def test_another_folders_file_never_stands_in(tmp_path):
    files = copy(
        tmp_path, {"Art.zip": zipped({"0.mp4": b"a"}), "Law.zip": zipped({"0.mp4": b"ll"})}
    )
    assert files.medium("video", "Law/0.mp4").read() == b"ll"
    assert not files.has("Music/0.mp4")
    with pytest.raises(BadImage, match="either may be meant"):
        files.medium("video", "0.mp4").read()


def test_names_stay_inside_the_copy_and_the_cache(tmp_path):
    (tmp_path / "private.mp4").write_bytes(b"private")
    files = copy(tmp_path, {"v.zip": zipped({"../../../../out.mp4": b"inside"})})
    assert not files.has("../private.mp4", str(tmp_path / "private.mp4"))
    medium = files.medium("video", "../out.mp4")
    assert medium.read() == b"inside"
    assert medium.path.resolve().is_relative_to(tmp_path / "cache")


def test_a_changed_archive_is_read_again_and_a_cut_one_is_named(tmp_path, caplog):
    assert copy(tmp_path, {"v.zip": zipped({"a.mp4": b"1"})}).medium("video", "a.mp4").read()
    files = copy(tmp_path, {"v.zip": zipped({"a.mp4": b"22"}), "cut.zip": zipped(CLIPS)[:999]})
    assert files.medium("video", "a.mp4").read() == b"22"
    assert "cut.zip is damaged or cut off" in caplog.text
