from collections import Counter, defaultdict
from itertools import groupby, pairwise

import numpy as np
import pytest
from PIL.ImageColor import getrgb

import snellen
from snellen.benchmarks.benchmark import Wanted
from snellen.benchmarks.builtin.eyechart.clips import RATE, SECONDS, TASKS, load, plan
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom
from snellen.benchmarks.builtin.eyechart.things import _CATALOGUE
from snellen.planning.plan import fingerprint

COLOURS = {name: getrgb(code) for name, code in _CATALOGUE.colours.items()}


def mask(frame, colour):
    return np.abs(np.asarray(frame)[::4, ::4].astype(int) - COLOURS[colour]).sum(axis=2) < 40


def main_colour(frame):
    return max(COLOURS, key=lambda colour: mask(frame, colour).sum())


def watcher(query):
    """Answers from the pixels of the frames."""
    frames, question = query.images, query.prompt
    if "right after" in question:
        seen = [colour for colour, _ in groupby(map(main_colour, frames))]
        found = dict(pairwise(seen))[question.split("after the ")[1].split()[0]]
    elif "jump" in question:
        colour = main_colour(frames[0])
        places = [tuple(np.argwhere(mask(each, colour)).mean(axis=0) // 64) for each in frames]
        found = str(sum(a != b for a, b in pairwise(places)))
    else:
        first, second = (mask(each, main_colour(frames[0])) for each in frames[:2])
        moves = {"left": (0, -6), "right": (0, 6), "up": (-6, 0), "down": (6, 0)}
        found = max(moves, key=lambda way: (np.roll(first, moves[way], (0, 1)) & second).sum())
    return next("ABCD"[n] for n, option in enumerate(query.options) if option.startswith(found))


def test_eight_frames_show_every_answer(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))  # So that the frames are drawn anew.
    run = snellen.run("eyechart-video", watcher, limit=6, store=tmp_path)
    assert (run.value, len(run.items)) == (100, 6)


def guessed_from(task, frames):
    """Return the held-out accuracy of a table from these frames to the commonest answer.

    All clips have the same text, so the table can learn whatever the frames tell.
    """
    clips = [
        (TASKS[task](SeededRandom("text"), SeededRandom("facts", n), n % 4), n % 4)
        for n in range(1200)
    ]
    scores = []
    for numbers in frames:
        table = defaultdict(Counter)
        for clip, right in clips[:600]:
            table[view(clip, numbers)][right] += 1
        guesses = (
            (table[view(clip, numbers)].most_common(1), right) for clip, right in clips[600:]
        )
        scores.append(np.mean([best[0][0] == right if best else 0.25 for best, right in guesses]))
    return scores


def view(clip, numbers):
    """Coarse, so that the table has several clips for each entry."""
    firsts = (clip.scenes[number][0] for number in numbers)
    return tuple((thing, x // 128, y // 128) for thing, x, y in firsts)


@pytest.mark.parametrize("task", TASKS)
def test_no_single_frame_gives_the_answer_even_with_its_time(task):
    singles = [(number,) for number in range(SECONDS * RATE)]
    several = {"order": (0, 4, 8, 12, 16), "direction": (0, 31), "count": (0, 4, 8, 12)}[task]
    *from_one, from_several = guessed_from(task, [*singles, several])
    assert max(from_one) < 0.31  # Chance is 0.25, with a standard error of 0.018.
    assert from_several > 0.31  # So the table would have found a hint.


@pytest.mark.parametrize("task", TASKS)
def test_the_text_is_the_same_whichever_option_is_right(task):
    clips = [TASKS[task](SeededRandom(1), SeededRandom(2), right) for right in range(4)]
    assert len({(clip.question, clip.options) for clip in clips}) == 1
    assert len({clip.scenes for clip in clips}) == 4


def test_each_twelve_items_are_balanced():
    for start in range(0, 60, 12):
        assert len({plan(3, n)[:2] for n in range(start, start + 12)}) == 12


def test_a_seed_fixes_the_items_and_a_larger_sample_holds_a_smaller_one():
    def items(seed, count):
        return load(Wanted(seed=seed, count=count)).cases

    assert fingerprint(items(0, 24)[:12]) == fingerprint(items(0, 12)) != fingerprint(items(1, 12))
