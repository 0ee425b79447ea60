"""Real processors and published templates get video in their own form, with true times."""

import json
import re

import av
import numpy as np
import pytest
import torch
from transformers.video_utils import VideoMetadata

import snellen
from snellen.asking.media import converted
from snellen.core.protocol import Protocol
from snellen.core.video import FRAMES
from snellen.models.hf import from_loaded
from snellen.models.hf.chat import Chat
from snellen.models.hf.options import HfOptions
from snellen.plugin import Medium
from tests.support import tiny_families as families
from tests.support import tiny_models as tiny
from tests.support.clips import write_clip

SIZE = (48, 32)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """70 seconds at 2 frames a second."""
    return write_clip(tmp_path_factory.mktemp("clips") / "clip.mp4", 141, 2, size=SIZE)


def build(family):
    model, processor = tiny.build(family)
    video = processor.video_processor
    if family is families.smolvlm2:
        video.size = video.max_image_size = {"longest_edge": 32}
    else:
        video.patch_size, video.size = 4, {"shortest_edge": 64, "longest_edge": 6400}
    return model, processor


def frames_of(path, **settings):
    return converted(Medium.from_file("video", path), Protocol(**settings), (FRAMES,))[0]


def prompt_of(family, *content):
    processor = build(family)[1]
    prompt = Chat(processor, HfOptions.parse({})).prompt(tiny.asking(*content))
    return processor.tokenizer.decode(prompt.tokens), prompt


def plain_reply(model, processor, path, numbers, *rest):
    with av.open(path) as file:
        frames = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
    metadata = VideoMetadata(len(frames), fps=2, duration=70.5, frames_indices=numbers)
    content = [{"type": "video", "video": np.stack([frames[n] for n in numbers])}, *rest]
    inputs = processor.apply_chat_template(
        [{"role": "user", "content": content}],
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
        processor_kwargs={"video_metadata": [metadata], "do_sample_frames": False},
    )
    with torch.no_grad():
        written = model.generate(**inputs, max_new_tokens=6, do_sample=False)
    return processor.tokenizer.decode(written[0, inputs["input_ids"].shape[1] :])


@pytest.mark.parametrize("family", [families.qwen2_5_vl, families.qwen3_vl, families.smolvlm2])
def test_replies_equal_those_of_plain_transformers(family, clip):
    model, processor = build(family)
    questions = ["What moves?", "Which way does it go?"]
    requests = [tiny.asking(frames_of(clip, frames=4), each) for each in questions]
    replies = tiny.answers(from_loaded(model, processor), requests)
    expected = [
        plain_reply(model, processor, clip, [0, 47, 93, 140], {"type": "text", "text": each})
        for each in questions
    ]
    assert [reply.text for reply in replies] == expected
    assert [reply.notes for reply in replies] == [(), ()]


def test_a_video_after_an_image_is_not_read_as_text_by_later_questions(clip):
    model, processor = build(families.qwen3_vl)
    requests = [tiny.asking(tiny.noise(0), frames_of(clip), each) for each in ("Who?", "Why not?")]
    together = tiny.answers(from_loaded(model, processor), requests)
    (alone,) = tiny.answers(from_loaded(model, processor), requests[1:])
    assert (together[1].text, together[1].notes) == (alone.text, ())


def test_qwen3_writes_the_true_time_of_each_pair(clip, tmp_path):
    def times(path, **settings):
        text = prompt_of(families.qwen3_vl, frames_of(path, **settings), "?")[0]
        return [float(each) for each in re.findall(r"<([\d.]+) seconds>", text)]

    assert times(clip, frames=4, video_start=10, video_end=40) == [15, 35]
    assert times(clip, frames=3) == [17.5, 70]
    assert times(clip, frames=3, motion="one-frame") == [35]
    assert times(clip, frames=4, video_end=30, motion="shuffled") == [5, 25]
    uneven = [*range(0, 1000, 20), *range(1000, 6001, 1000)]
    assert times(write_clip(tmp_path / "a.mkv", times=uneven, size=SIZE), frames=4) == [1, 5]


def test_qwen2_5_gets_the_seconds_between_pairs_of_a_clip(clip):
    frames = frames_of(clip, frames=4, video_start=10, video_end=19.5)
    prompt = prompt_of(families.qwen2_5_vl, frames, "?")[1]
    assert prompt.pixels["second_per_grid_ts"].tolist() == [5]


def test_smolvlm2_writes_its_heading_and_the_time_of_each_frame(clip):
    text = prompt_of(families.smolvlm2, frames_of(clip, frames=3), "?")[0]
    assert "three frames from a 0:01:10" in text
    assert re.findall(r"Frame from (\S+):", text) == ["00:00", "00:35", "01:10"]


@pytest.mark.parametrize(
    ("family", "images"), [(tiny.llava, []), (families.smolvlm2, [tiny.noise(0)])]
)
def test_a_processor_that_cannot_take_the_video_gets_pictures(family, images, clip):
    processor = tiny.build(family)[1]
    chat = Chat(processor, HfOptions.parse({}))
    prompt = chat.prompt(tiny.asking(*images, frames_of(clip, frames=2), "?"))
    pictures = converted(Medium.from_file("video", clip), Protocol(frames=2))
    assert prompt.tokens == chat.prompt(tiny.asking(*images, *pictures, "?")).tokens
    assert prompt.notes[0].startswith("video as pictures")


def test_a_run_records_the_times_and_keeps_the_form_under_treatments(clip, tmp_path):
    row = {"video": str(clip), "question": "Which?", "options": ["a", "b"], "answer": "A"}
    (tmp_path / "items.jsonl").write_text(json.dumps(row))
    model, processor = build(families.qwen3_vl)

    def reply(**options):
        options |= {"frames": 2, "method": "rank", "store": tmp_path / "store"}
        run = snellen.run(tmp_path / "items.jsonl", model, processor=processor, **options)
        return run.results[0].shown.call.reply

    usual, blurred, pictures = reply(), reply(treatment="blur"), reply(video_as="pictures")
    assert usual.notes == blurred.notes == pictures.notes == ("video frames: clip.mp4 at 0, 70 s",)
    assert usual.usage == blurred.usage != pictures.usage
    assert usual.likelihoods != blurred.likelihoods
