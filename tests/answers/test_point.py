import json
import re

import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path as Outline

import snellen
from snellen.answers.point.reading import read_point
from snellen.answers.point.targets import contains, inner_place
from snellen.answers.registry import kind_named
from snellen.core.convention import Frame
from snellen.core.item import Case, Item
from snellen.core.protocol import Protocol
from snellen.parsing.boxes.conventions import PLAIN, families, find_convention, grid_convention
from tests.support.commands import write_rows

SIZE = (560, 280)
BENT = [[0, 0], [200, 0], [200, 40], [40, 40], [40, 200], [0, 200]]


def screens(folder, targets):
    rows = []
    for n, target in enumerate(targets):
        PIL.Image.new("RGB", SIZE, (n, 200, 200)).save(folder / f"{n}.png")
        rows.append({"image": f"{n}.png", "question": f"Open tab {n}", "box": target})
    return write_rows(folder / "clicks.jsonl", rows)


def saying(replies):
    return lambda prompt, images: replies[int(re.findall(r"Open tab (\d+)", prompt)[-1])]


def run_on(folder, pairs, **options):
    targets, replies = zip(*pairs, strict=True)
    options = {"kind": "point", "box": "xyxy-pixels", "store": folder / "store"} | options
    return snellen.run(screens(folder, targets), saying(replies), quiet=True, **options)


@pytest.mark.parametrize(
    ("convention", "reply"),
    [
        ("xyxy", '{"point": [0.25, 0.5]}'),
        ("xyxy", "[0.2, 0.4, 0.3, 0.6]"),
        ("xywh", '{"bbox": [0.2, 0.4, 0.1, 0.2]}'),
        ("xy-pixels", "pyautogui.click(x=140, y=140)"),
        ("xyxy-pixels", "click(140, 140)"),
        ("xyxy-pixels", "The menu is at (10, 10) and the tab is at (140, 140)."),
        ("xyxy-pixels", "The top left is (130, 130) and the bottom right is (150, 150)."),
        ("xyxy-pixels", '{"x1": 130, "y1": 130, "x2": 150, "y2": 150}'),
        ("xyxy-pixels", '{"action": "left_click", "coordinate": [140, 140]}'),
        ("xyxy-pixels", "<think>(1, 2)</think>(140, 140)"),
        ("yx-1000", "[500, 250]"),
        ("gemini", '```json\n[{"point": [500, 250], "label": "tab"}]\n```'),
        ("gemini", '{"box_2d": [400, 200, 600, 300]}'),
        ("gemini", '{"x": 250, "y": 500}'),
        ("qwen2-vl", "<|box_start|>(200,400),(300,600)<|box_end|>"),
        ("qwen2-vl", "<|box_start|>(250,500)<|box_end|>"),
        ("qwen2.5-vl", '[{"point_2d": [140, 140], "label": "tab"}]'),
        ("internvl", "<box>[[200, 400, 300, 600]]</box>"),
        ("paligemma", "<loc0412><loc0206><loc0612><loc0306> tab"),
        ("florence-2", "tab<loc_200><loc_400><loc_299><loc_599>"),
        ("molmo", '<point x="25.0" y="50.0" alt="tab">tab</point>'),
        ("molmo-2", '<points coords="1 1 250 500">tab</points>'),
    ],
)
def test_a_point_or_a_boxs_centre_is_read_in_the_declared_convention(tmp_path, convention, reply):
    run = run_on(tmp_path, [([138, 138, 142, 142], reply)], box=convention)
    assert (run.metric, run.value) == ("hit", 100)


@pytest.mark.parametrize(
    "convention", [*map(find_convention, [*families(), *PLAIN]), grid_convention(10)]
)
def test_an_examples_reply_hits_its_own_target_in_every_convention(convention):
    kind, frame = kind_named("point"), Frame(convention, SIZE)
    case = Case(item=Item(id="1", question="Go"), kind="point", gold=(".6,.2,.9,.4",), frame=frame)
    reading = read_point(kind.example_reply(case, Protocol()), "Go", frame)
    assert kind.scores(reading.answer, case) == {"score": 1}
    assert "$" not in kind.box_format(convention)


def test_polygons_edges_and_absent_targets(tmp_path):
    pairs = [
        (BENT, "(20, 150)"),
        (BENT, "(150, 150)"),
        ([300, 100, 400, 100, 350, 200], "(350, 150)"),
        ([500, 200, 560, 280], "(560, 200)"),
        ([500, 200, 560, 280], "(900, 900)"),
        ([500, 200, 560, 280], "absent"),
        ("absent", "[-1, -1]"),
        ("absent", "There is no such tab."),
        ("absent", "(20, 20)"),
        ("absent", "Hmm."),
    ]
    run = run_on(tmp_path, pairs)
    assert [item["score"] for item in run.items] == [1, 0, 1, 1, 0, 0, 1, 1, 0, 0]
    assert run.metrics == {"hit": 50, "hit_present": 50, "said_absent": 50}
    assert "describe" not in run.protocol.prompt.open


def test_a_file_of_absent_targets_alone_is_scored_by_hit(tmp_path):
    assert run_on(tmp_path, [("absent", "absent")]).metrics == {"hit": 100}


def test_absent_adds_points(tmp_path):
    data = screens(tmp_path, [[10, 10, 50, 50]])
    run = snellen.run(
        data, lambda p, i: "absent", kind="point", absent="dog", store=tmp_path, quiet=True
    )
    assert run.metrics == {"hit": 50, "hit_present": 0, "said_absent": 100}


def test_a_polygon_without_the_kind_names_the_flag(tmp_path):
    with pytest.raises(snellen.InputError, match="--kind point"):
        run_on(tmp_path, [(BENT, "")], kind=None)


def test_points_in_another_scale_get_advice_and_can_be_read_again(cli, tmp_path):
    run = run_on(tmp_path, [([138, 138, 142, 142], "(250, 500)")] * 3, box="xyxy")
    assert run.value == 0
    assert "--parser box:xyxy-1000" in run.head.warnings[-1]
    flags = ("--parser", "box:xyxy-1000", "--store", tmp_path / "store", "--json")
    assert cli("score", run.id, *flags).run["value"] == 100


@pytest.mark.parametrize("kind", ["point", None])
def test_compare_prefers_the_model_that_hits_the_buttons(cli, tmp_path, kind):
    """One misses each small button narrowly. The other hits 70%, and is far off on the rest."""
    data, ids = screens(tmp_path, [[100, 100, 120, 110]] * 40), []
    near = [json.dumps({"point": [121, 105]})] * 40
    good = ["[110, 105]" if n % 10 < 7 else "[550, 270]" for n in range(40)]
    for name, replies in (("good", good), ("near", near)):
        run = snellen.run(data, saying(replies), id=name, kind=kind, box="xy-pixels", quiet=True)
        ids.append(run.id)
    (pair,) = cli("compare", *ids, "--json").json["pairs"]
    assert pair["difference"] == pytest.approx(70)
    assert pair["metric"] == ("hit" if kind else "centre_inside")
    reported = cli("report", *ids)
    assert (reported.status, "centre_inside" in reported.err) == (0, not kind)


corners = st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), min_size=3, max_size=8)


@given(corners, st.integers(0, 20), st.integers(0, 20))
def test_a_place_is_inside_where_matplotlib_says_so(outline, x, y):
    place = (x + 0.3183, y + 0.5772)
    assert contains(outline, place) == Outline(outline).contains_point(place)


def test_an_example_points_inside_a_bent_shape():
    assert contains(BENT, inner_place(BENT))
