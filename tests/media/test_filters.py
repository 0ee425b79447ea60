from itertools import combinations

import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest

from snellen.asking.styles import styles
from snellen.media.filters import FILTERS, apply


def disc(scale=1, colour="navy"):
    """On the left of a pale picture, above the middle."""
    picture = PIL.Image.new("RGB", (640 * scale, 480 * scale), "#f4f4f4")
    PIL.ImageDraw.Draw(picture).ellipse([n * scale for n in (100, 60, 220, 180)], fill=colour)
    return picture


def levels(picture):
    return np.asarray(picture, dtype=float)


def test_every_style_has_a_filter_and_no_two_look_alike():
    assert list(FILTERS) == list(styles())
    looks = [levels(disc()), *(levels(apply(name, disc(), 1)) for name in FILTERS)]
    assert min(np.abs(a - b).mean() for a, b in combinations(looks, 2)) > 0.3


@pytest.mark.parametrize("name", FILTERS)
def test_a_filter_keeps_things_where_they_are(name):
    empty = apply(name, disc(colour="#f4f4f4"), 1)
    change = np.abs(levels(apply(name, disc(), 1)) - levels(empty)).sum(axis=2)
    rows, columns = np.nonzero(change > change.max() / 3)
    assert [columns.min(), rows.min(), columns.max(), rows.max()] == pytest.approx(
        [100, 60, 220, 180], abs=8
    )


@pytest.mark.parametrize("name", ["sketch", "painting", "tattoo", "low-light", "blur", "noise"])
def test_a_picture_of_twice_the_size_gets_the_same_look(name):
    small = levels(apply(name, disc(), 1).reduce(4))
    large = levels(apply(name, disc(2), 1).reduce(8))
    assert np.abs(small - large).mean() < 0.4 * np.abs(small - levels(disc().reduce(4))).mean()


@pytest.mark.parametrize("name", FILTERS)
def test_any_size_is_taken_and_kept(name):
    for size in [(1, 1), (3000, 2), (2, 300)]:
        made = apply(name, PIL.Image.new("RGB", size, "red"), 1)
        assert (made.size, made.mode) == (size, "RGB")


@pytest.mark.parametrize("name", FILTERS)
def test_a_style_is_called_colourless_if_red_and_green_of_one_brightness_look_alike(name):
    red, green = (apply(name, disc(colour=c), 1) for c in ("#ff0000", "#008200"))
    inside = (140, 100, 180, 140)
    apart = np.abs(levels(red.crop(inside)) - levels(green.crop(inside))).mean()
    assert (apart < 1) == styles()[name].colourless
