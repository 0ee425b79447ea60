import pytest
from hypothesis import given
from hypothesis import strategies as st

from snellen.answers.box.asking import model_reply
from snellen.core.box import Box, box_from_text, iou
from snellen.core.convention import Convention, Frame
from snellen.parsing.boxes.conventions import (
    PLAIN,
    families,
    find_convention,
    grid_convention,
    usual_convention,
)
from snellen.parsing.boxes.reading import read_box
from tests.support.boxes import boxes

BOX = "0.1,0.2,0.5,0.6"
NAMES = [*families(), *PLAIN, "yxyx-512"]


def read(reply, name="xyxy", size=(800, 400), **how):
    convention = grid_convention(name) if isinstance(name, int) else find_convention(name)
    return read_box(reply, "Find the red fox", Frame(convention, size), **how)


@pytest.mark.parametrize(
    "reply",
    [
        '{"bbox": [0.1, 0.2, 0.5, 0.6], "description": "A fox."}',
        'Here:\n```json\n{\n  "bbox": [\n    0.1,\n    0.2,\n    0.5,\n    0.6\n  ]\n}\n```',
        "{'bbox': ['0.1', '0.2', '0.5', '0.6',], 'description': 'A fox'",
        "{bbox: [.1 .2 .5 .6]}",
        '[{"bbox_2d": [0.1, 0.2, 0.5, 0.6]}, {"bbox_2d": [0.7, 0.7, 0.8, 0.8]}]',
        '{"bbox": [[0.1, 0.2], [0.5, 0.6]]}',
        '{"bbox": {"y1": 0.2, "x1": 0.1, "y2": 0.6, "x2": 0.5}}',
        '{"x": 0.1, "y": 0.2, "width": 0.4, "height": 0.4}',
        '{"description": "Beside boxes (1, 2, 3, 4)", "bbox": [0.1, 0.2, 0.5, 0.6]}',
        '{"bbox": [0.1, 0.2, 0.5, 0.6], "description": "Actually near (1, 2, 3, 4)"}',
        '{"bbox": [\n 0.1, // 10% from the left\n 0.2, // top\n 0.5, # right\n 0.6 // y2\n]}',
        '{"top_left": {"x": 0.1, "y": 0.2}, "bottom_right": {"x": 0.5, "y": 0.6}}',
        '{"top_left": {"x": 0.1, "y": 0.2}, "width": 0.4, "height": 0.4}',
        '{"bbox": [[0.1, 0.2], [0.5, 0.2], [0.5, 0.6], [0.1, 0.6]]}',
        '{"bbox": {"x": [0.1, 0.5], "y": [0.2, 0.6]}}',
        "It is at y: 0.2-0.6, x: 0.1-0.5.",
        "It spans x from 10% to 50% and y from 20% to 60%.",
        "The 2 foxes are hard to see. It is at [0.1, 0.2, 0.5, 0.6].",
        "It spans from (0.1, 0.2) to (0.5, 0.6).",
        "Its top left corner is (0.1, 0.2) and its bottom right corner is (0.5, 0.6).",
        "**Bounding box:** 0.1, 0.2, 0.5, 0.6.",
        "xmin=0.1, ymin=0.2, xmax=0.5, ymax=0.6",
        "[10%, 20%, 50%, 60%]",
        "[1e-1, 0.2, 0.5, 0.6]",
        "bbox: [0.3, 0.3, 0.4, 0.4]. Wait, that is a dog. It is [0.1, 0.2, 0.5, 0.6]",
        "I don't see a fox at first, but there is one: [0.1, 0.2, 0.5, 0.6]",
    ],
)
def test_a_box_is_read_from_json_broken_json_and_prose(reply):
    assert read(reply).answer == BOX


@pytest.mark.parametrize(
    "reply",
    [
        '{"bbox": [0, 0, 0, 0], "description": "A fox by the tree."}',
        '{"bbox": [-1, -1, -1, -1]}',
        '{"bbox": null}',
        '{"bbox": [null, null, null, null]}',
        "This isn't in the image.",
        "The red fox could not be identified in the picture.",
        '{"bbox": [], "description": "None."}',
        '{"found": false}',
        "```json\n[]\n```",
        "Absent.",
        "There is no fox in this picture.",
        "I'm sorry, but I can't find a red fox in the image.",
        "I looked everywhere. The fox is not present.",
        "It is not in the picture.",
        "The image does not contain any foxes.",
        '{"bbox": "not found"}',
    ],
)
def test_word_that_the_object_is_absent_is_an_answer(reply):
    assert read(reply).answer == "absent"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "The fox is in the top left corner.",
        "The fox sits by a tree. Its tail is not visible.",
        "The fox is asleep, and there are no people near the fox.",
        "There is no doubt the fox is here.",
        "If it is not in the picture, say so.",
        '{"bbox": [x1, y1, x2, y2], "description": "..."}',
        '{"bbox": [0.1, 0.2, 0.5]}',
        '{"bbox": [0.1, 0.2, 0.5, 0.6, 0.7]}',
        "I count 1, 2, 3, 4 foxes.",
        "It is at (0.3, 0.4).",
        "[NaN, NaN, Infinity, 1]",
    ],
)
def test_a_reply_without_a_box_is_unreadable_and_not_absent(reply):
    reading = read(reply)
    assert (reading.answer, reading.refusal) == (None, False)


def test_a_refusal_is_no_denial():
    assert read("I'm sorry, but I can't help with that.").refusal
    assert read("I cannot see images.").refusal


def test_a_number_that_the_token_limit_may_have_cut_is_not_read():
    assert read('{"bbox": [0.1, 0.2, 0.5, 0.6', cut_off=True).answer is None
    assert read('{"bbox": [0.1, 0.2, 0.5, 0.6').answer == BOX
    reading = read('{"bbox": [0.1, 0.2, 0.5, 0.6], "description": "A fox by', cut_off=True)
    assert (reading.answer, reading.description) == (BOX, "A fox by")


@pytest.mark.parametrize(
    ("reply", "answer", "rule"),
    [
        ("[0.5, 0.6, 0.1, 0.2]", BOX, "box+reordered"),
        ("[-0.1, 0.2, 1.5, 0.6]", "0,0.2,1,0.6", "box+clipped"),
        ("[100, 200, 500, 600]", "1,1,1,1", "box+clipped"),
        ("[0.3, 0.3, 0.3, 0.3]", "0.3,0.3,0.3,0.3", "box"),
    ],
)
def test_odd_boxes_follow_their_rules(reply, answer, rule):
    assert (read(reply).answer, read(reply).rule) == (answer, rule)


@pytest.mark.parametrize(
    ("reply", "description"),
    [
        (r'{"bbox": [1, 2, 3, 4], "description": "A \"red\"\ncaf\u00e9"}', 'A "red"\ncafé'),
        ('{"description": "A "red" fox", "bbox": [1, 2, 3, 4]}', 'A "red" fox'),
        ("{'bbox': [1, 2, 3, 4], 'description': 'It's red'}", "It's red"),
        ('{"bbox": [1, 2, 3, 4], "label": "fox"}', ""),
        ("<box>[[1, 2, 3, 4]]</box> A fox (asleep).", "A fox (asleep)."),
        ("[1, 2, 3, 4]", ""),
    ],
)
def test_the_description_is_what_a_judge_should_see(reply, description):
    assert read(reply).description == description


@pytest.mark.parametrize(
    ("reply", "name", "overlap"),
    [
        ("[100,200,500,500]", "xyxy-1000", 1),
        ("[200,100,500,500]", "yxyx-1000", 1),
        ("[100,200,500,500]", "xyxy-pixels", 0),
        ("[80, 80, 320, 120]", "xywh-pixels", 1),
        ('[{"box_2d": [200, 100, 500, 500], "label": "fox"}]', "gemini", 1),
        ("<|box_start|>(100,200),(500,500)<|box_end|>", "qwen2-vl", 1),
        ("<ref>fox</ref><box>[[100, 200, 500, 500]]</box>", "internvl", 1),
        ("<loc0205><loc0102><loc0512><loc0512> fox", "paligemma", 1),
        ("fox<loc_100><loc_200><loc_499><loc_499>", "florence-2", 1),
    ],
)
def test_the_declared_convention_alone_decides(reply, name, overlap):
    box = box_from_text(read(reply, name).answer)
    assert iou(box, Box(0.1, 0.2, 0.5, 0.5)) == pytest.approx(overlap, abs=0.01)


@pytest.mark.parametrize(
    ("reply", "name"),
    [
        ('<point x="30.0" y="40.0" alt="fox">fox</point>', "molmo"),
        ('<points x1="30.0" y1="40.0" x2="70.0" y2="80.0">foxes</points>', "molmo"),
        ('<points coords="1 1 300 400 2 700 800">foxes</points>', "molmo-2"),
        ('{"point": [400, 300]}', "yx-1000"),
    ],
)
def test_a_point_is_a_box_without_area(reply, name):
    assert read(reply, name).answer == "0.3,0.4,0.3,0.4"


@pytest.mark.parametrize("name", NAMES)
@given(box=boxes(), size=st.tuples(st.integers(400, 4000), st.integers(400, 2000)))
def test_every_convention_reads_what_it_writes(name, box, size):
    convention = find_convention(name)
    reading = read(model_reply(box, "A fox.", convention, size), name, size)
    wanted = box.centre * 2 if convention.points else box.corners
    assert box_from_text(reading.answer).corners == pytest.approx(wanted, abs=0.007)
    assert reading.description.endswith("A fox.")
    assert read(model_reply(None, "", convention, size), name, size).answer == "absent"


@given(boxes(), st.integers(2, 26))
def test_cells_map_back_to_the_smallest_box_of_cells_around_the_object(box, cells):
    found = box_from_text(read(model_reply(box, "", grid_convention(cells), None), cells).answer)
    slack = box.x1 - found.x1, box.y1 - found.y1, found.x2 - box.x2, found.y2 - box.y2
    assert all(-1e-6 < each < 1 / cells + 1e-6 for each in slack)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ('{"cells": ["b1", "C2"], "description": "Left of D4"}', "0.25,0,0.75,0.5"),
        ("It covers B1-C2.", "0.25,0,0.75,0.5"),
        ('{"cells": []}', "absent"),
        ('{"cells": ["Z9"]}', None),
    ],
)
def test_cells_are_read_from_json_and_prose(reply, answer):
    assert read(reply, 4).answer == answer


@pytest.mark.parametrize(
    ("name", "sent", "seen"),
    [
        ("claude", (1920, 1080), (1456, 819)),
        ("claude", (1075, 1520), (924, 1307)),
        ("claude", (800, 600), (800, 600)),
        ("claude-4.7", (1920, 1080), (1920, 1080)),
        ("qwen2.5-vl", (800, 400), (812, 392)),
    ],
)
def test_pixels_are_those_of_the_picture_as_the_model_resizes_it(name, sent, seen):
    assert find_convention(name).seen(sent) == seen


@given(st.tuples(st.integers(30, 6000), st.integers(30, 6000)))
def test_a_resized_picture_is_not_resized_again(size):
    small = Convention(resize="round-to-patches", min_pixels=3136, max_pixels=1_000_000)
    for convention in (small, find_convention("qwen2.5-vl"), find_convention("claude")):
        assert convention.seen(convention.seen(size)) == convention.seen(size)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("gemini:gemini-2.5-pro", "gemini"),
        ("hf:Qwen/Qwen2-VL-7B-Instruct", "qwen2-vl"),
        ("openai:qwen2.5vl:7b", "qwen2.5-vl"),
        ("hf:Qwen/Qwen3-VL-8B", "qwen3-vl"),
        ("hf:OpenGVLab/InternVL3-8B", "internvl"),
        ("hf:allenai/Molmo-7B-D-0924", "molmo"),
        ("hf:allenai/Molmo2-8B", "molmo-2"),
        ("anthropic:claude-3-5-sonnet-20241022", "claude"),
        ("anthropic:claude-opus-4-20250514", "claude"),
        ("anthropic:claude-opus-4-7", "claude-4.7"),
        ("openai:anthropic/claude-sonnet-5-6", "claude-4.7"),
        ("openai:gpt-4o", "gpt"),
        ("hf:HuggingFaceTB/SmolVLM-256M-Instruct", "xyxy"),
    ],
)
def test_a_family_has_its_default(model, name):
    assert usual_convention(model).name == name


PIECES = ["[", "]", "(", ", ", "0.5", "12", "-1", "bbox", '"', ":", "x1=", "{", " ", "no ", "fox"]
PIECES += ["<loc12>", 'coords="', "description", "\\", "cells", "A1", "%", "\\ud800", "1e9"]


@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from(["xyxy", "molmo", 5]))
def test_any_text_is_read_soundly_and_hides_no_later_box(pieces, name):
    noise = "".join(pieces)
    reading = read(noise, name)
    assert not any("\ud800" <= char <= "\udfff" for char in reading.description)
    if box := box_from_text(reading.answer or "absent"):
        assert 0 <= box.x1 <= box.x2 <= 1
        assert 0 <= box.y1 <= box.y2 <= 1
    corrected = noise + '}\nWait, that is wrong. Final answer: {"bbox": [0.1, 0.2, 0.5, 0.6]}'
    assert read(corrected).answer == BOX


@given(st.lists(st.integers(-500, 1500), min_size=4, max_size=4).filter(any))
def test_any_four_numbers_become_an_ordered_box_within_the_picture(numbers):
    x1, y1, x2, y2 = (min(1, max(0, number / 1000)) for number in numbers)
    box = box_from_text(read(str(numbers), "xyxy-1000").answer)
    assert box.corners == pytest.approx((min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)))
