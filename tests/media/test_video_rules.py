"""The rules that choose frames, against the peers' own arithmetic, and the subtitle reader."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import BaseVideoProcessor
from transformers.video_utils import VideoMetadata

from snellen.media.video.rules import RULES
from snellen.media.video.subtitles import Cue, parse_cues

TOTALS = st.integers(1, 60_000)
COUNTS = st.integers(1, 768)
GAPS = st.lists(st.sampled_from([0.01, 0.04, 3.0]), min_size=1, max_size=60)


@given(TOTALS, COUNTS)
def test_qwens_rule_rounds_as_torch_does(total, count):
    taken = RULES["qwen-vl-utils"](range(total), 30, count, None)
    assert taken == torch.linspace(0, total - 1, len(taken)).round().long().tolist()
    assert len(taken) % 2 == 0 or total == 1


@given(TOTALS, COUNTS)
def test_the_rule_of_transformers_is_its_own(total, count):
    count = min(count, total)
    expected = BaseVideoProcessor().sample_frames(VideoMetadata(total, fps=30), num_frames=count)
    assert RULES["transformers"](range(total), 30, count, None) == expected.tolist()[:count]


@given(GAPS, st.integers(2, 80))
def test_the_even_rule_takes_distinct_frames_with_the_first_and_the_last(gaps, count):
    times = [sum(gaps[:at]) for at in range(len(gaps))]
    taken = RULES["even"](times, 25, count, None)
    assert taken == sorted(set(taken))
    assert (taken[0], taken[-1], len(taken)) == (0, len(times) - 1, min(count, len(times)))


@given(st.sampled_from(list(RULES)), st.integers(1, 500), st.integers(2, 64), st.floats(0.01, 60))
def test_every_rule_keeps_within_the_file_and_the_cap(rule, total, cap, fps):
    taken = RULES[rule]([at / 25 for at in range(total)], 25, cap, fps)
    assert taken == sorted(taken)
    assert 0 <= taken[0] <= taken[-1] < total
    assert len(taken) <= cap


@pytest.mark.parametrize(
    "text",
    [
        "1\n00:00:01,500 --> 00:00:02,000\nA & B\n\n2\n01:00:00,000 --> 01:00:01,000\n42\n",
        "1\r\n00:00:01,5 --> 00:00:02,0\r\n{\\an8}A &\r\n<i>B</i>\r\n"
        "2\r\n1:00:00,000-->1:00:01,000\r\n42",
        "WEBVTT\n\nNOTE hello\n\nlast\n01:00:00.000 --> 01:00:01.000 align:start\n \n42\n\n"
        "00:01.500 --> 00:02.000\n<v Ann>A<00:00:01.700><c> &amp; B</c>\n\nNOTE bye\n",
    ],
)
def test_subtitles_read_the_same_however_they_were_saved(text):
    assert parse_cues(text) == (Cue(1.5, 2, "A & B"), Cue(3600, 3601, "42"))


@given(st.lists(st.sampled_from(["00:01.000 --> 00:02.000", "", " ", "7", "<b", "a --> b"])))
def test_any_lines_give_cues_with_text(lines):
    assert all(cue.text and cue.start == 1 for cue in parse_cues("\n".join(lines)))
