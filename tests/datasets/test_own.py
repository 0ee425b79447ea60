import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snellen.core.errors import InputError
from snellen.core.item import Case, Item
from snellen.datasets.cases import collect
from snellen.datasets.row import Row
from snellen.media.picture import encode_png
from tests.support.data import load_file

PNG = encode_png(PIL.Image.new("RGB", (4, 4)))
PETS = ["cat", "dog"]


@pytest.fixture
def load(tmp_path):
    def load(*rows, **options):
        lines = (r if isinstance(r, str) else json.dumps({"question": "Q?"} | r) for r in rows)
        (tmp_path / "items.jsonl").write_text("\n".join(lines))
        return load_file(tmp_path / "items.jsonl", **options)

    return load


def golds(dataset):
    return [case.gold for case in dataset.cases]


def test_a_question_and_an_answer_are_enough(load):
    data = load(
        {"answer": "Yes."}, {"answer": 3.0}, {"answer": ["NA", "n/a"]}, {"answer": "[0, 1]"}
    )
    assert [case.item.id for case in data.cases] == ["1", "2", "3", "4"]
    assert [case.kind for case in data.cases[:3]] == ["yes_no", "number", "text"]
    assert golds(data) == [("yes",), ("3",), ("NA", "n/a"), ("[0, 1]",)]


def test_answers_may_be_missing_throughout(load):
    data = load({"options": PETS}, {"answer": None})
    assert (golds(data), data.problems) == ([(), ()], ())


def test_other_columns_of_labels_are_groups(load):
    extras = {"size": 2, "tags": ["a", "b"], "why": "word " * 50, "meta": {"a": 1}, "box": ""}
    item = load({"hint": "Look up", "cluster": 7} | extras).cases[0].item
    assert item.groups == {"size": ("2",), "tags": ("a", "b")}
    assert (item.slots, item.cluster) == ({"hint": "Look up"}, "7")


@pytest.mark.parametrize("answer", ["B", "b", "(b)", "[B]", " B. ", "B) dog", "Dog", "Ｂ", ["B"]])
def test_an_answer_is_a_letter_in_any_style_or_an_options_text(load, answer):
    assert golds(load({"options": PETS, "answer": answer})) == [("B",)]


@pytest.mark.parametrize(
    "cells",
    [
        {"choices": "['cat', 'dog']"},
        {"options": "cat | dog"},
        {"options": ["(A) cat", "(B) dog"]},
        {"options": {"B": "dog", "A": "cat"}},
        {"a": "cat", "b": "dog", "c": ""},
        {"Option A": "cat", "Option B": "dog"},
    ],
)
def test_options_are_read_however_they_are_laid_out(load, cells):
    item = load(cells).cases[0].item
    assert (item.options, item.groups) == (("cat", "dog"), {})


@pytest.mark.parametrize(
    ("options", "answer", "other_answers", "gold"),
    [
        (["B", "A"], "A", [], None),
        (["B", "A"], "A", ["a"], "A"),
        (["B", "A"], "A", ["cat"], "B"),
        (["B", "A"], "A", ["cat", "b"], None),
        ([2, 3, 1], 1, [], None),
        ([2, 3, 1], 1, ["dog"], "C"),
        ([2, 3, 1], 1, ["B"], "C"),
        ([2, 3, 1], 1, [0], None),
        ([7, "2.50"], 2.5, [], "B"),
        (PETS, 1, [], None),
        (PETS, "A. dog", [], None),
    ],
)
def test_an_ambiguous_answer_follows_the_file_or_is_named(
    load, options, answer, other_answers, gold
):
    others = ({"options": PETS, "answer": other} for other in other_answers)
    data = load({"options": options, "answer": answer}, *others)
    first = [case.gold for case in data.cases if case.item.id == "1"]
    assert first == ([(gold,)] if gold else [])
    assert any(problem.where.endswith("row 1") for problem in data.problems) == (gold is None)


@pytest.mark.parametrize(
    "rows",
    [
        [(["two", "three", "four"], 3)],
        [([10, 20, 30], 3), ([5, 6, 7], 1)],
        [([1, 2, 3], 0), ([1, 2, 3], 1), ([3, 2, 1], 2)],
        [([4, 3, 2, 1], 4), ([3, 1, 2], 2)],
    ],
)
def test_a_number_that_could_be_an_index_is_never_guessed(load, rows):
    data = load(*({"options": options, "answer": answer} for options, answer in rows))
    assert data.cases == ()
    assert ["answer_is" in problem.what for problem in data.problems] == [True] * len(rows)


def test_every_bad_row_is_named_at_once(load):
    bad = {
        'the id "x" is already used at items.jsonl, row 1': {"id": "x"},
        'the answer "E" is not one of A-B': {"options": PETS, "answer": "E"},
        "options A and B are the same": {"options": ["a", "a"]},
        "option B is empty": {"options": ["a", "", "c"]},
        "27 options": {"options": list(range(27))},
        "gone.png is missing": {"image": "gone.png"},
        "<image 1> has no image": {"question": "What is <image 1>?"},
        "the answer is missing": {"answer": ""},
        "the question is empty": {"question": " "},
        "nested more than 32": {"meta": json.loads("[" * 40 + "]" * 40)},
    }
    rows = [{"id": at, "answer": "A"} | row for at, row in enumerate([{"id": "x"}, *bad.values()])]
    data = load(*rows, '{"question": "cut')
    assert len(data.cases) == 1
    for at, (problem, cause) in enumerate(zip(data.problems, [*bad, "JSON"], strict=True), 2):
        assert (problem.where, problem.fatal) == (f"items.jsonl, row {at}", True)
        assert cause in problem.what


@pytest.mark.parametrize(
    ("cells", "advice"),
    [
        *[
            ({"answer": n}, "with a point")
            for n in ("2,5", "0,125", "1.200,50", "1\xa0200", "7,5 %")
        ],
        *[({"answer": cell}, "as text, and type") for cell in ("4-Mar", "Jan-50", "#NAME?")],
        ({"options": ["02-Jan", "5"], "answer": "B"}, "as text, and type"),
        *[({"answer": fine}, None) for fine in ("1,200", "2.5", "2, 5", "1,2,3", "March 4", "#1")],
        ({"options": ["2,5", "3,5"], "answer": "2,5"}, None),
    ],
)
def test_what_a_spreadsheet_may_have_retyped_draws_a_warning(load, cells, advice):
    data = load({"answer": "cat"}, cells)
    assert len(data.cases) == 2
    named = [advice in each.what and "row 2" in each.what for each in data.problems]
    assert named == [True] * bool(advice)


def test_a_header_alone_is_named_as_that(tmp_path):
    (tmp_path / "a.csv").write_text("image,object,box\n")
    with pytest.raises(InputError, match="no rows of data"):
        load_file(tmp_path / "a.csv")


def test_a_stray_separator_is_a_bad_row(tmp_path):
    (tmp_path / "a.csv").write_text("question,answer\nRed, or blue?,red\n")
    assert "a.csv, row 2: it has 3 cells" in str(load_file(tmp_path / "a.csv").problems[0])


def test_faulty_rows_stay_in_with_a_warning_when_not_strict():
    def to_case(row):
        item = Item(id="1", question="Q?", options=("a", "a", ""))
        return Case(item=item, kind="choice", gold=("A",)) if row.has("keep") else None

    data = collect([Row({"keep": 1}), Row({}), Row({"keep": 1})], to_case, source="s", strict=False)
    assert len({case.item.id for case in data.cases}) == 2
    assert [problem.fatal for problem in data.problems] == [False] * 5


def test_columns_under_other_names_draw_a_warning(load):
    assert len(load({"photo": "a.jpg", "Correct answer": "x"}).problems) == 2


@pytest.mark.parametrize("written", ["pics/a.png", "pics\\a.png", "./Pics/A.PNG"])
def test_image_paths_are_relative_to_the_file(tmp_path, monkeypatch, written):
    (tmp_path / "data/pics").mkdir(parents=True)
    (tmp_path / "data/pics/a.png").write_bytes(PNG)
    (tmp_path / "data/a.csv").write_text(f"question,image\nQ?,{written}")
    monkeypatch.chdir(tmp_path)
    (image,) = load_file(Path("data/a.csv")).cases[0].item.images
    assert (image.name, image.read()) == (str(tmp_path / "data/pics/a.png"), PNG)


def test_a_vlmevalkit_tsv_with_references_and_rotations(tmp_path):
    png = base64.b64encode(PNG).decode()
    rows = [
        "index\tquestion\tA\tB\tanswer\timage\timage_path",
        "1000007\tQ?\tdog\tNone\tB\t7\t7.jpg",
        f"7\tQ?\tNone\tdog\tA\t{png}\t7.jpg",
        f"8\tQ?\tsame\tsame\tA\t{[png, png]}\t",
    ]
    (tmp_path / "a.tsv").write_text("\n".join(rows))
    data = load_file(tmp_path / "a.tsv")
    items = [case.item for case in data.cases]
    assert [[image.read() for image in item.images] for item in items] == [[PNG], [PNG], [PNG] * 2]
    assert items[0].unit == items[1].unit != items[2].unit is None
    assert [problem.fatal for problem in data.problems] == [False]


@pytest.mark.parametrize("kind", ["mcq", "vqa"])
def test_real_vlmevalkit_files_load(shared, kind):
    folder = shared / "data/recorded/vlmevalkit_tsv/custom_eval/multimodal"
    data = load_file(folder / kind / "example.tsv")
    assert ([len(case.item.images) for case in data.cases], data.problems) == ([1] * 5, ())


def test_urls_are_fetched_only_on_request_and_once(load, tmp_path, monkeypatch):
    asked = []

    class Pictures(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(PNG if self.path == "/a.png" else b"<html>")

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with ThreadingHTTPServer(("127.0.0.1", 0), Pictures) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        rows = [{"image": f"http://127.0.0.1:{server.server_port}/{n}.png"} for n in "aab"]
        assert "--fetch-urls" in load(*rows).problems[0].what
        assert not asked
        load(*rows, fetch_urls=True)
        data = load(*rows, fetch_urls=True)
        server.shutdown()
    assert asked.count("/a.png") == 1
    assert [case.item.images[0].read() for case in data.cases] == [PNG, PNG]
    assert "web page" in data.problems[0].what


KEYS = ["id", "index", "question", "answer", "options", "image", "A", "B", "path", "bytes", "x"]
SCALARS = st.none() | st.floats() | st.integers() | st.text("aB1.,['\"] /\\\0\n<>", max_size=6)
CELLS = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=4,
)


@given(st.lists(st.dictionaries(st.sampled_from(KEYS), CELLS), min_size=2, max_size=3))
def test_any_row_becomes_a_case_or_a_named_problem(load, rows):
    data = load(*rows)
    named = {problem.where for problem in data.problems if problem.fatal}
    assert len(data.cases) + len(named) == len(rows)


@settings(max_examples=200)
@given(st.sampled_from(["a.csv", "a.tsv", "a.json", "a.jsonl"]), st.integers(0, 50), st.binary())
def test_a_damaged_file_loads_or_is_refused_by_name(tmp_path, name, at, junk):
    whole = b'{"question": "Q?", "answer": 1}\n' if "json" in name else b'question,A\n"Q?",1\n'
    (tmp_path / name).write_bytes((whole * 2)[:at] + junk + (whole * 2)[at:])
    try:
        outcome = load_file(tmp_path / name).source
    except InputError as error:
        outcome = str(error)
    assert name in outcome
