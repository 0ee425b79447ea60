"""Acuity from end to end, with a Python model that makes out only what is large enough."""

import json
from io import BytesIO
from zlib import crc32

import msgspec
import PIL.Image
import pytest

import snellen
from snellen.analysis.acuity import acuity_of
from snellen.benchmarks.builtin.eyechart import draw
from snellen.benchmarks.builtin.eyechart.finding import plan_search
from snellen.views.acuity import SECTION
from snellen.views.terminal import show

ITEMS = 112


@pytest.fixture(scope="module")
def case_by_pixels():
    return {
        crc32(PIL.Image.open(BytesIO(case.item.images[0].read())).tobytes()): case
        for case in draw(0, ITEMS).cases
    }


def reader(case_by_pixels, sees):
    def answer(prompt, images):
        case = case_by_pixels[crc32(images[0].tobytes())]
        groups = {name: value for name, (value,) in case.item.groups.items()}
        return case.gold[0] if sees(groups) else "A"

    return answer


def test_a_model_that_reads_7_pixels_and_not_5_has_an_acuity_between(
    case_by_pixels, tmp_path, capsys
):
    model = reader(case_by_pixels, lambda groups: int(groups["size"]) > 6)
    acuity = acuity_of(snellen.run("eyechart", model, limit=ITEMS, store=tmp_path))
    low, high = acuity.interval
    assert 4 < low < 6 < high < 7.5
    assert 5 < acuity.pixels < 7
    assert (acuity.share, acuity.reason, acuity.curve.best) == (acuity.pixels / 512, None, 1)
    assert [size for size, at in acuity.sizes.items() if at.value == 100] == [7, 10, 13, 18]
    assert json.loads(json.dumps(msgspec.to_builtins(acuity)))["sizes"]["3"]["items"] == 16
    show(SECTION.view(acuity))
    assert f"Acuity: {acuity.pixels:.1f} px [{low:.1f}, {high:.1f}]" in capsys.readouterr().out


def test_a_blind_spot_shows_in_its_cell_of_the_grid(case_by_pixels, tmp_path, capsys):
    model = reader(case_by_pixels, lambda groups: groups.get("position") != "top right")
    acuity = acuity_of(snellen.run("eyechart", model, limit=ITEMS, store=tmp_path))
    assert [cell.value < 100 for row in acuity.grid for cell in row] == [0, 0, 1, *[0] * 6]
    show(SECTION.view(acuity))
    said, _, _, top, *_ = capsys.readouterr().out.splitlines()
    assert said == "No acuity: accuracy shows no clear drop within the sizes tried."
    assert top.count(" 100 [") == 2


@pytest.mark.parametrize("options", [{}, {"circular": True}, {"split": "short"}])
def test_a_model_that_ignores_the_picture_has_no_acuity(tmp_path, options):
    run = snellen.run("eyechart", lambda prompt, images: "A", limit=28, store=tmp_path, **options)
    acuity = acuity_of(run)
    assert (acuity.pixels, acuity.share, acuity.curve) == (None, None, None)
    assert "no better than chance" in acuity.reason


def test_a_search_is_measured_on_the_boxes_of_present_objects(tmp_path):
    hunts = {
        crc32(PIL.Image.open(BytesIO(case.item.images[0].read())).tobytes()): plan_search(0, n)
        for n, case in enumerate(draw(0, 35, form="search").cases)
    }

    def model(prompt, images):
        sought = hunts[crc32(images[0].tobytes())]
        assert f"{sought.sought.colour} {sought.sought.kind}" in prompt
        return json.dumps({"bbox": sought.box if sought.size > 25 else None})

    run = snellen.run("eyechart-search", model, limit=35, store=tmp_path)
    acuity = acuity_of(run)
    assert run.metrics["giou_found"] == pytest.approx(1, abs=0.01)
    assert run.metrics["said_absent"] == 100
    assert 21 < acuity.pixels < 30
    assert [at.items for at in acuity.sizes.values()] == [4] * 7


def test_blind_runs_and_other_data_are_not_measured(tmp_path):
    data = tmp_path / "eyechart.csv"
    data.write_text("question,answer,size\nOne and one?,2,5\n")
    for benchmark, options in ((data, {}), ("eyechart", {"blind": True, "limit": 4})):
        run = snellen.run(benchmark, lambda prompt, images: "A", store=tmp_path, **options)
        assert acuity_of(run) is None
