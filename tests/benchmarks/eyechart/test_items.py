"""The generator's interface, its balance, and that it gives the same items everywhere."""

from collections import Counter
from io import BytesIO

import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snellen.benchmarks.builtin.eyechart import VERSION, draw, image_named, items
from snellen.benchmarks.builtin.eyechart.plan import FAMILIES, POSITIONS, SIZES, plan
from snellen.core.errors import BadImage, InputError
from snellen.core.hashing import digest
from snellen.core.item import IMAGE_MARKER

seeds = st.integers(-(2**70), 2**70)


def facts(case):
    item = case.item
    names = [image.name for image in item.images]
    return item.id, item.question, item.options, item.groups, names, case.kind, case.gold


def group(case, name):
    return case.item.groups[name][0]


def is_even_in_every_prefix(values, kinds):
    runs = [values[start : start + kinds] for start in range(0, len(values), kinds)]
    return len(set(values)) == kinds and all(len(set(run)) == len(run) for run in runs)


def test_a_version_always_gives_the_same_items_and_scenes():
    # If this fails, old scores no longer compare with new ones: raise VERSION.
    cases = [*draw(0, 300).cases, *draw(-7, 300, form="short").cases]
    # The digest was made when that class had its shorter name.
    scenes = [repr(items.puzzle(0, n)).replace("DrawnTable(", "Table(") for n in range(300)]
    assert (VERSION, digest([facts(case) for case in cases], scenes)) == (
        "1",
        "39d651a7f055a06d0737fb17ffb3b011",
    )


def test_the_data_set_names_its_generator():
    dataset = draw(3, 7)
    assert (dataset.source, dataset.revision, dataset.drawn) == ("eyechart", VERSION, True)
    assert len({case.item.id for case in dataset.cases}) == 7


@settings(max_examples=25)
@given(seeds, st.integers(0, 60))
def test_a_larger_count_contains_a_smaller(seed, count):
    assert [*map(facts, draw(seed, count).cases)] == [*map(facts, draw(seed, 61).cases[:count])]


def test_a_seed_and_its_negative_give_different_items():
    pairs = zip(draw(1, 100).cases, draw(-1, 100).cases, strict=True)
    assert all(a.item.options != b.item.options for a, b in pairs)


@settings(max_examples=25)
@given(seeds)
def test_every_prefix_is_balanced(seed):
    cases = draw(seed, 203).cases
    assert is_even_in_every_prefix([case.gold for case in cases], 4)
    assert is_even_in_every_prefix([group(case, "family") for case in cases], len(FAMILIES))
    assert is_even_in_every_prefix([group(case, "size") for case in cases], len(SIZES))
    for family in FAMILIES:
        own = [case for case in cases if group(case, "family") == family.name]
        assert is_even_in_every_prefix([case.gold for case in own], 4)
        assert is_even_in_every_prefix([group(case, "size") for case in own], len(SIZES))
        assert is_even_in_every_prefix([group(case, "task") for case in own], len(family.tasks))


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_every_task_meets_every_size_and_cell_equally(family):
    turns = len(family.tasks) * len(SIZES) * len(POSITIONS)
    plans = (plan(5, turn * len(FAMILIES) + FAMILIES.index(family)) for turn in range(turns))
    assert len({(each.task, each.size, each.cell) for each in plans}) == turns


@settings(max_examples=10)
@given(seeds)
def test_positions_are_evenly_spread(seed):
    placed = [case for case in draw(seed, 400).cases if "position" in case.item.groups]
    counts = Counter(group(case, "position") for case in placed)
    assert set(counts) == set(POSITIONS)
    assert max(counts.values()) - min(counts.values()) <= 3


def test_right_answers_follow_no_cycle():
    golds = [case.gold[0] for case in draw(0, 4000).cases]
    assert len({tuple(golds[n : n + 4]) for n in range(0, 4000, 4)}) == 24
    for lag in range(4, 101):  # Balance alone makes some lags agree more often than 1 in 4.
        assert sum(a == b for a, b in zip(golds, golds[lag:], strict=False)) < 0.5 * len(golds)


def test_the_short_form_asks_the_same_without_options():
    kinds = set()
    for choice, short in zip(draw(2, 300).cases, draw(2, 300, form="short").cases, strict=True):
        options = dict(zip("ABCD", choice.item.options, strict=True))
        answer = options.pop(choice.gold[0])
        listed = f": {', '.join(choice.item.options)}?" if group(short, "task") == "absent" else "?"
        assert (short.item.question, short.item.options) == (choice.item.question[:-1] + listed, ())
        assert short.item.images[0].name == choice.item.images[0].name
        assert short.gold[0] == answer
        assert not set(short.gold) & set(options.values())
        kinds.add((group(short, "task"), short.kind))
    assert {kind for task, kind in kinds if task in ("value", "distance", "number")} == {"number"}
    assert {kind for task, kind in kinds if task in ("label", "word", "direction")} == {"text"}


def test_no_picture_is_painted_until_it_is_read(monkeypatch):
    monkeypatch.setattr(items, "Canvas", None)
    image = draw(991, 50).cases[0].item.images[0]
    with pytest.raises(TypeError):
        image.read()


def test_each_item_has_a_png_of_its_own():
    images = [case.item.images[0] for case in draw(0, 50).cases]
    assert len({image.digest for image in images}) == 50
    for image in images:
        picture = PIL.Image.open(BytesIO(image.read()))
        assert (picture.format, picture.mode, picture.size) == ("PNG", "RGB", (512, 512))


def test_a_name_gives_its_picture_back():
    for n, case in enumerate(draw(-3, 5).cases):
        (image,) = case.item.images
        assert image.name == f"eyechart:{VERSION}/-3/{n}"
        assert image_named(image.name).read() == image.read() == items.paint(-3, n).png()


def test_a_pair_places_two_different_pictures():
    pairs = [case.item for case in draw(0, 60).cases if group(case, "family") == "pair"]
    for item in pairs:
        before, after = item.images
        assert IMAGE_MARKER.findall(item.question) == ["1", "2"]
        assert before.read() != after.read() == image_named(after.name).read()
    assert len(pairs) == 6


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("eyechart:0/1/2", "not 0"),
        ("eyechart:1/1/-2", "not of the form"),
        ("eyechart:1/1/2/after", "only one picture"),
        ("cat.png", "not of the form"),
    ],
)
def test_a_foreign_name_is_refused(name, cause):
    with pytest.raises(BadImage, match=cause):
        image_named(name)


def test_bad_arguments_are_refused():
    with pytest.raises(InputError, match='Did you mean "short"'):
        draw(0, 1, form="shrot")
    with pytest.raises(InputError, match="-1 items"):
        draw(0, -1)
