"""Seeded fuzzing of what strangers write: files of every kind, and replies that hold a box."""

import json
import random

import pytest

from snellen import InputError
from snellen.core.convention import Frame
from snellen.datasets.formats.text import read_toml
from snellen.interchange.formats import read_results
from snellen.parsing.boxes.conventions import find_convention, grid_convention
from snellen.parsing.boxes.reading import read_box
from tests.support.data import load_file
from tests.support.mutants import SAMPLES, encoded, mutant, write_companions

PIECES = [*"[](){}<>\"':,;|\\/. \n\r\t1a%", "0.5, ", "bbox", "x1=1 ", "no ", "wait ", "<loc1>"]
PIECES += ['coords="', 'description:"', "cells:[", "A1", "\nA. ", "<image 1>", "```", ".a"]


@pytest.mark.parametrize(("name", "content", "command"), SAMPLES, ids=[s[0] for s in SAMPLES])
def test_a_spoilt_file_is_read_or_refused_without_a_crash(
    cli, tmp_path, monkeypatch, name, content, command
):
    def no_hub(*_):
        raise InputError("the Hub can't be reached")

    monkeypatch.setattr("snellen.datasets.sources.hub._from_hub", no_hub)
    write_companions(tmp_path)
    (tmp_path / name).write_bytes(encoded(name, content))
    assert cli(*command).status in (0, 3)
    dice = random.Random(name)
    for _ in range(15):
        (tmp_path / name).write_bytes(spoilt := mutant(name, content, dice))
        outcome = cli(*command)
        assert outcome.status in (0, 3) or "error: " in outcome.err, spoilt


def test_half_a_character_in_json_is_replaced_wherever_it_stands(cli, tmp_path):
    half = "\ud800"
    row = {"id": "1", "status": "answered", "reply": "A", "gold": ["A"], "kind": "text"}
    (tmp_path / "a.jsonl").write_text(json.dumps(row | {"question": half, "groups": {half: ["x"]}}))
    outcome = cli("import", "a.jsonl", "--benchmark", "mmstar", "--json")
    assert list(outcome.run["groups"]) == ["\ufffd"]


def repetitive(seed, count):
    dice = random.Random(seed)
    for _ in range(count):
        start, unit, end = ("".join(dice.choices(PIECES, k=dice.randint(1, 2))) for _ in range(3))
        yield start + unit * (5_000 // len(unit)) + end


@pytest.mark.parametrize("name", ["xyxy", "molmo", "grid"])
def test_a_box_is_found_after_any_long_repetition(name):
    frame = Frame(grid_convention(5) if name == "grid" else find_convention(name), (800, 400))
    for noise in repetitive(name, 6):
        reply = noise + '}\nFinal answer: {"bbox": [0.1, 0.2, 0.5, 0.6], "cells": ["A1"]}'
        assert read_box(reply, "Find the fox", frame).rule.startswith("box")


@pytest.mark.parametrize("column", ["question", "answer", "options", "image", "box", "group"])
def test_a_long_repetitive_cell_gives_either_a_case_or_an_error(tmp_path, column):
    for text in repetitive(column, 4):
        (tmp_path / "a.jsonl").write_text(json.dumps({"question": "Q?", column: text}))
        data = load_file(tmp_path / "a.jsonl")
        assert len(data.cases) + any(problem.fatal for problem in data.problems) == 1


@pytest.mark.parametrize(
    ("name", "read"),
    [("a.csv", load_file), ("a.json", load_file), ("a.toml", read_toml), ("a.txt", read_results)],
)
def test_a_long_repetitive_file_is_refused_by_name(tmp_path, name, read):
    for text in repetitive(name, 4):
        (tmp_path / name).write_text(text)
        with pytest.raises(InputError, match=name):
            read(tmp_path / name)
