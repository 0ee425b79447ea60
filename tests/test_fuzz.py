"""Seeded fuzzing of what strangers write: files of every kind, and replies of every kind."""

import json
import random
from contextlib import suppress

import msgspec
import pytest

from snellen import InputError
from snellen.answers.math.latex import is_formula, is_latex
from snellen.answers.math.reading import read_formula
from snellen.answers.registry import kind_of
from snellen.core.call import Call, Reply
from snellen.core.convention import Frame
from snellen.core.image import Image
from snellen.core.item import Case, Item
from snellen.core.pages import canonical_pages
from snellen.core.protocol import Protocol
from snellen.datasets.formats.text import read_toml
from snellen.interchange.formats import read_results
from snellen.media.video.subtitles import parse_cues
from snellen.parsing.asked import Asked
from snellen.parsing.boxes.conventions import find_convention, grid_convention
from snellen.parsing.boxes.reading import read_box
from snellen.parsing.registry import PARSERS
from snellen.parsing.tool_calls import read_calls
from snellen.scoring.assess import Assessor
from snellen.scoring.scorers.registry import SCORERS
from tests.support.data import load_file
from tests.support.hub_copies import png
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


WORDS = [*"[]{}()<>\"',:;.-+/%$^_=*#\\\n ", ", ", " and ", " or ", "not ", "none", "null", "NaN"]
WORDS += ["0", "7", "0.5", "1e999", "9" * 5000, "²", "٣", "½", "三", "İ", "\0", "1,000", "1/0"]
WORDS += ["A", "B", "cat", "yes", " million", " km", "31/02/2020", "May ", "Answer: ", "```"]
WORDS += ['"total": ', '"date": ', '"items": [', '"label": "cat", ', '"bbox": ', '"score": ']
WORDS += ["[0.1, 0.2, 0.5, 0.6]", "\\boxed{", "\\frac{", "\\ud800", "<think>", "<loc0001>"]
WORDS += ["<tool_call>", '{"name": "zoom", "arguments": ', "zoom(", "00:01.5 --> 00:02.0\n"]
REPLIES = [
    '{"total": 9.5, "date": "2 May 2020", "items": [{"name": "cat", "price": "$1,000"}]}',
    '[{"label": "cat", "bbox": [0.1, 0.2, 0.5, 0.6], "score": 0.9}]',
    '<tool_call>{"name": "zoom", "arguments": {"bbox": [0, 0, 1, 1]}}</tool_call>',
    "1\n00:00:01,000 --> 00:00:02,000\n<i>cat</i> &#55; &amp;\n",
    '{"point": [0.2, 0.3]}',
    "The answer is \\boxed{3.5} million km.",
    "A, B",
    "7",
    "",
]
FIELDS = '{"total": "9.50", "date": "2020-05-02", "items": [{"name": "cat", "price": "1000"}]}'
SCHEMA = {"properties": dict.fromkeys(("total", "date", "items"))}
CASES = {
    "class": ("class", "cat", {"classes": ("cat", "dog", "7")}),
    "tags": ("set", '["cat", "7"]', {}),
    "letters": ("set", '["A", "B"]', {"options": ("cat", "dog", "7")}),
    "fields": ("fields", FIELDS, {"schema": SCHEMA}),
    "transcript": ("transcript", "The cat", {}),
    "point": ("point", "0.1,0.2,0.5,0.6", {}),
    "detection": ("detection", '[{"label": "cat", "bbox": [0.1, 0.2, 0.5, 0.6]}]', {}),
    "number": ("number", "3.5", {}),
    "amount": ("text", "3.5 million km", {}),
    "phrase": ("text", "the black cat", {}),
}


def garbled(seed, count):
    """Good replies with words put in and parts cut out, and then long repetitions."""
    dice = random.Random(seed)
    for _ in range(count):
        text = dice.choice(REPLIES)
        for _ in range(dice.randint(1, 5)):
            at = dice.randint(0, len(text))
            text = text[:at] + dice.choice(WORDS) + text[at + dice.choice((0, 0, 1, 4)) :]
        yield text
    for _ in range(count // 50):
        unit = "".join(dice.choices(WORDS, k=2))
        yield dice.choice(REPLIES)[: dice.randint(0, 30)] + unit * (3_000 // len(unit))


@pytest.mark.parametrize("name", CASES)
def test_any_reply_is_read_scored_shown_and_stored_by_every_kind(name):
    kind, gold, parts = CASES[name]
    item = Item(id="1", question="Which?", images=(Image("a", lambda: png("red")),), **parts)
    case = Case(item=item, kind=kind, gold=(gold,), frame=Frame(find_convention("xyxy"), (8, 8)))
    assessor = Assessor(Protocol(relative_tolerance=0.05))
    for n, text in enumerate(garbled(name, 200)):
        reply = Reply(text=text, finish="stop" if n % 5 else "length")
        attempt = assessor.assess(case, "key", Call(key="key", at=0, reply=reply))
        assert 0 <= attempt.scores.get("score", 0) <= 1, text
        msgspec.json.encode(attempt)
        if answer := attempt.reading.answer:
            msgspec.json.encode(kind_of(case).display(answer, case, attempt.scores))


@pytest.mark.parametrize("name", [name for name in PARSERS if not PARSERS.find(name).ranks])
def test_every_parser_reads_any_reply_or_abstains(name):
    questions = [Asked(kind=kind, question="Which?") for kind in ("text", "number", "yes_no")]
    questions.append(Asked(kind="choice", options=("cat", "dog", "7")))
    for n, text in enumerate(garbled(name, 60)):
        reading = PARSERS.find(name).read(Reply(text=text), questions[n % 4])
        assert isinstance(reading.answer, str | None), text
        msgspec.json.encode(reading)


@pytest.mark.parametrize("name", ["match", "relaxed-or-match", "relative-accuracy", "anls"])
def test_a_scorer_of_short_answers_takes_any_text(name):
    for kind, gold, _ in (CASES["number"], CASES["amount"]):
        case = Case(item=Item(id="1", question="How many million?"), kind=kind, gold=(gold,))
        for text in garbled(name, 100):
            found = SCORERS.find(name).score(text, case)
            assert 0 <= (found["score"] if isinstance(found, dict) else found) <= 1, text


def test_formulas_tool_calls_and_subtitles_are_looked_for_in_any_text():
    for text in garbled("others", 500):
        answer = read_formula(text, "How much?").answer or ""
        assert {is_formula(answer), is_latex(answer)} <= {True, False}
        before, calls = read_calls(text, ["zoom"])
        assert text.startswith(before)
        cues = parse_cues(text)
        assert all(cue.text for cue in cues), text
        msgspec.json.encode([calls, cues])


def test_any_choice_of_pages_is_refused_or_has_one_spelling():
    dice = random.Random("pages")
    for _ in range(500):
        text = "".join(dice.choices([*"0129,-– ٣²", "all", "9" * 9], k=dice.randint(0, 6)))
        with suppress(InputError):
            choice = canonical_pages(text)
            assert not choice or canonical_pages(choice) == choice
