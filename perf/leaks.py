"""Measures `snellen check --against`: what it finds, what it wrongly matches, and its memory.

python perf/leaks.py copies FOLDER [COUNT]   # FOLDER has different pictures, such as charts
python perf/leaks.py pages
python perf/leaks.py memory [PICTURES]
"""

import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont
from PIL.Image import Resampling

from snellen.core.image import Image
from snellen.datasets.training import TrainingPicture
from snellen.experiments.leaks.pictures import BATCH, Nearest, find_copies, hashes_of
from snellen.media.copies import HASH_BYTES
from snellen.store.hashes import KeptHashes

Picture = PIL.Image.Image


def saved(picture: Picture, format: str = "PNG", quality: int = 75) -> bytes:
    file = BytesIO()
    picture.save(file, format, quality=quality, compress_level=1, method=0)
    return file.getvalue()


def scaled(picture: Picture, by: float, method: Resampling = Resampling.BICUBIC) -> Picture:
    return picture.resize((round(picture.width * by), round(picture.height * by)), method)


CHANGES: dict[str, Callable[[Picture], bytes]] = {
    "JPEG 75": lambda p: saved(p, "JPEG"),
    "JPEG 30": lambda p: saved(p, "JPEG", 30),
    "half size, JPEG 60": lambda p: saved(scaled(p, 0.5), "JPEG", 60),
    "0.7, nearest neighbour": lambda p: saved(scaled(p, 0.7, Resampling.NEAREST)),
    "1.5 times, JPEG 85": lambda p: saved(scaled(p, 1.5, Resampling.BILINEAR), "JPEG", 85),
    "224 x 224, WebP 75": lambda p: saved(p.resize((224, 224)), "WEBP"),
}


def matches(ours: Sequence[bytes], theirs: Sequence[bytes]) -> dict[int, int]:
    def images(files: Sequence[bytes]) -> list[Image]:
        return [Image(str(n), partial(bytes, data)) for n, data in enumerate(files)]

    training = (TrainingPicture(each, each.name) for each in images(theirs))
    with tempfile.TemporaryDirectory() as store:
        found = find_copies(images(ours), training, KeptHashes(Path(store), "made"))
    return {at: int(name) for at, name in found.matches.items()}


def measure(pictures: Sequence[Picture], others: Sequence[Picture]) -> None:
    """Look for the pictures among their own copies, and among copies of the others."""
    ours = list(map(saved, pictures))
    print(f"unchanged: {len(matches(ours, list(map(saved, others))))} false matches")
    for name, change in CHANGES.items():
        found = matches(ours, list(map(change, pictures)))
        right = sum(at == match for at, match in found.items())
        false = len(matches(ours, list(map(change, others))))
        print(f"{name}: {right} of {len(ours)} copies found, {false} false matches", flush=True)


def copies(folder: str, count: str = "1000") -> None:
    paths = sorted(Path(folder).iterdir())
    pictures = [PIL.Image.open(path).convert("RGB") for path in paths[: int(count)]]
    measure(pictures[::2], pictures[1::2])


def page(lines: Sequence[str]) -> Picture:
    picture = PIL.Image.new("RGB", (620, 800), "white")
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 0, 620, 70), "navy")
    draw.text((30, 20), "INVOICE", "white", ImageFont.load_default(28))
    for n, line in enumerate(lines):
        draw.text((40, 110 + 40 * n), f"Line {n + 1}: goods and services", "black", font_size=14)
        draw.text((480, 110 + 40 * n), line, "black", font_size=14)
        draw.line((30, 135 + 40 * n, 590, 135 + 40 * n), "grey")
    return picture


def pages() -> None:
    rng = random.Random(0)

    def amount() -> str:
        return f"{rng.uniform(100, 999):.2f}"

    ours = [[amount() for _ in range(12)] for _ in range(10)]
    twins = {
        "every amount": [[amount() for _ in lines] for lines in ours],
        "one amount": [[*lines[:-1], amount()] for lines in ours],
        "one digit": [[*x[:-1], x[-1][:-1] + str((int(x[-1][-1]) + 3) % 10)] for x in ours],
    }
    for name, others in twins.items():
        print(f"Each page against one that differs in {name}")
        pairs = list(zip(map(page, ours), map(page, others), strict=True))
        for how, change in ({"unchanged": saved} | CHANGES).items():
            found = sum(bool(matches([saved(a)], [change(a)])) for a, _ in pairs)
            false = sum(bool(matches([saved(a)], [change(b)])) for a, b in pairs)
            print(f"{how}: {found} of {len(pairs)} copies found, {false} false matches")


def memory(pictures: str = "1000000") -> None:
    """Search kept hashes, as a second check does. They are made up, so nothing is decoded."""
    rng = np.random.default_rng(0)
    template = rng.integers(8, 248, HASH_BYTES)

    def made_up(count: int) -> np.ndarray:
        # All of one template, so that every picture is a candidate for every other.
        return (template + rng.integers(-4, 5, (count, HASH_BYTES), np.int8)).astype(np.uint8)

    def training(count: int) -> Iterator[TrainingPicture]:
        return (TrainingPicture(Image(str(n), bytes), str(n)) for n in range(count))

    ours = made_up(1000)
    for count in (int(pictures) // 10, int(pictures)):
        with tempfile.TemporaryDirectory() as store:
            kept = KeptHashes(Path(store), "made")
            for start in range(0, count, BATCH):
                stamps = list(map(str, range(start, min(count, start + BATCH))))
                hashes = made_up(len(stamps))
                if start + BATCH >= count:
                    hashes[-1] = ours[0]
                kept.add(stamps, [each.tobytes() for each in hashes])
            began, nearest = time.process_time(), Nearest(ours)
            for batch in hashes_of(training(count), KeptHashes(Path(store), "made")):
                nearest.add(batch.hashes, batch.pictures)
            assert nearest.pictures[0, 0].image.name == str(count - 1)
            disk = sum(path.stat().st_size for path in Path(store).rglob("*.npy")) >> 20
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        seconds = time.process_time() - began
        print(f"{count:,} pictures: peak {peak} MiB, {seconds:.0f} CPU-s, {disk} MiB on disk")


if __name__ == "__main__":
    {"copies": copies, "pages": pages, "memory": memory}[sys.argv[1]](*sys.argv[2:])
