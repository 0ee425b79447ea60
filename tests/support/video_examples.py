"""Tiny videos for the video benchmarks' examples."""

import tarfile
import zipfile
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.clips import write_clip

ONE_FRAME = {"frames": 1}


def shown(seconds):
    """Return what stands before the question in a request with one frame."""
    return f"A video, as 1 frame.\nFrame at {seconds} s:@"


MIDDLE, FIRST = shown(1), shown(0)


@cache
def clip():
    """Frames at 0, 1 and 2 seconds."""
    with TemporaryDirectory() as folder:
        return write_clip(Path(folder, "clip.mp4"), frames=3, rate=1).read_bytes()


def video(path):
    path.write_bytes(clip())


def zip_of(*videos, **texts):
    def write(path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in (dict.fromkeys(videos, clip()) | texts).items():
                archive.writestr(name, data)

    return write


def tar_of(name):
    def write(path):
        with TemporaryDirectory() as folder, tarfile.open(path, "w") as archive:
            video(file := Path(folder, "clip.mp4"))
            archive.add(file, name)

    return write
