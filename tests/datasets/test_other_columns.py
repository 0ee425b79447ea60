"""Columns under other names are read for what they are, or refused by name."""

import csv
import json

import pytest

from snellen.datasets.own.mapping import read_mapping
from snellen.planning.plan import fingerprint
from tests.support.commands import write_rows
from tests.support.data import load_file
from tests.support.hub_copies import png

PETS = ("cat", "dog", "fox")


@pytest.fixture
def load(tmp_path):
    for colour in ("red", "blue"):
        (tmp_path / f"{colour}.png").write_bytes(png(colour))

    def load(*rows, mapping=None):
        rows = [{"question": "Q?", "answer": "x"} | row for row in rows]
        with (tmp_path / "a.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
            writer.writeheader()
            writer.writerows(rows)
        if mapping is None:
            return load_file(tmp_path / "a.csv")
        (tmp_path / "a.toml").write_text(f'path = "a.csv"\n[columns]\n{mapping}')
        return read_mapping(tmp_path / "a.toml").load()

    return load


def said(dataset, fatal):
    return " ".join(problem.what for problem in dataset.problems if problem.fatal == fatal)


def pictures(dataset):
    return [[image.read() for image in case.item.images] for case in dataset.cases]


@pytest.mark.parametrize(
    "name",
    [
        *["Answer {L}", "{L})", "({L})", "{L}.", "[{L}]", "{L}:", "opt_{l}", "op{l}", "ans{L}"],
        *["Option ({L})", "Answer Choice {L}", "option_{l}_text", "{L} option", "options.{L}"],
        *["option{n}", "Choice #{n}", "choice_{i}", "answer_{n}", "{n}", "a{i}", "选项{L}"],
        *["Antwort {L}", "Vaihtoehto {L}", "ending{i}"],
    ],
)
def test_option_columns_in_other_spellings_are_shown(load, name):
    names = [name.format(L=c, l=c.lower(), i=i, n=i + 1) for i, c in enumerate("ABC")]
    data = load(dict(zip(names, PETS, strict=True)) | {"answer": "B"})
    (case,) = data.cases
    assert (case.item.options, case.gold, case.item.groups, data.problems) == (PETS, ("B",), {}, ())


@pytest.mark.parametrize("name", ["candidates", "answer_choices", "Answer options", "answers"])
def test_a_list_of_options_under_another_name_is_shown(load, name):
    assert load({name: json.dumps(PETS), "answer": "B"}).cases[0].item.options == PETS


def test_a_later_option_in_another_spelling_is_shown_and_one_past_a_gap_is_named(load):
    data = load({"A": "cat", "B": "dog", "Option C": "fox", "E": "owl", "answer": "A"})
    assert data.cases[0].item.options == PETS
    assert '"E" is not read as an option' in said(data, fatal=False)


@pytest.mark.parametrize(
    "cells",
    [
        {"model_a": "m", "model_b": "n", "answer": "A"},
        {"answer_1": "cat", "answer_2": "cat", "answer_3": "kitten", "answer": "cat"},
        {"answers": '["cat", "kitten"]', "answer": "cat"},
        {"A)": "cat", "B)": "dog", "question": "Which? A) cat B) dog", "answer": "A"},
        {"x1": "1", "x2": "2", "x3": "3", "answer": "2"},
        {"image": "red.png", "file_name": "red.png", "video": "no", "url": "https://a.example/b"},
    ],
)
def test_columns_that_only_look_like_options_or_media_stay_groups(load, cells):
    data = load(cells)
    assert set(data.cases[0].item.groups) == set(cells) - {"question", "answer", "image"}
    assert (data.cases[0].item.options, data.problems) == ((), ())


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        ([{"left": "cat", "right": "dog", "answer": c} for c in "AB"], "no options were found"),
        ([{"distractor_1": "dog"}], "is not shown"),
        ([{"A": "red.png", "B": "blue.png", "answer": "A"}], "only the names are shown"),
        ([{"context": "word " * 40}], '"context" is not shown'),
        ([{"topic": "Maps"}, {"topic": "maps."}], "count as two groups"),
        ([{"topic": "caf\xe9"}, {"topic": "cafe\u0301"}], "count as two groups"),
        ([{"question": "![](red.png) What?"}, {"question": "<image>\nWhat?"}], "in 2 rows"),
        ([{"Answer": "y"}], "count as one name"),
        ([{"answer": "nan"}], "scored as the right answer"),
        ([{"image": "red.png", "other": "blue.png"}], 'the pictures in "other" are not sent'),
        ([{"image": "red.png", "image_1": "blue.png"}], '"image" is not sent'),
        ([{"image": "red.png", "video": "a.mp4"}], "names video files"),
        ([{"source": "exam.pdf"}], "names document files"),
    ],
)
def test_what_a_model_will_not_see_draws_a_warning(load, rows, warning):
    data = load(*rows)
    assert len(data.cases) == len(rows)
    assert warning in said(data, fatal=False)


def lettered(options, answer="A", **more):
    return dict(zip("ABCD", options.split(), strict=False)) | {"answer": answer} | more


@pytest.mark.parametrize(
    ("rows", "counts", "warned"),
    [
        ([lettered("0 1 nan", "C"), lettered("0 inf nan")], [3, 3], False),
        ([lettered("0 1 nan"), lettered("0 1")], [3, 2], False),
        ([lettered("0 1 nan"), lettered("0 1 2")], [3, 3], True),
        ([{"options": '["0", "1", "nan"]', "answer": "A"}], [3], False),
        ([lettered("0 1 None"), lettered("0 1 NA"), lettered("0 1 null")], [3, 3, 3], False),
        # As pandas writes empty cells after `astype(str)`, and missing values in a list.
        ([lettered("0 1 nan nan"), lettered("0 1 2 nan")], [2, 3], False),
        ([lettered("0 1 nan", hint="nan")], [2], False),
        ([*[lettered("0 1 nan")] * 3, lettered("0 1 2")], [2, 2, 2, 3], True),
        ([{"options": f"['a', 'b', {x}]", "answer": "B"} for x in ("nan", None)], [2, 2], False),
    ],
)
def test_a_last_option_nan_stays_unless_the_file_fills_cells_with_it(load, rows, counts, warned):
    data = load(*rows)
    assert [len(case.item.options) for case in data.cases] == counts
    assert ('"nan"' in said(data, fatal=False)) == warned


@pytest.mark.parametrize(
    "name", ["file_name", "img", "Filename", "photo", "Picture", "image_file", "img_path", "path"]
)
def test_pictures_under_another_name_are_sent(load, name):
    data = load({name: "red.png", "topic": "t"})
    assert fingerprint(data.cases) == fingerprint(load({"image": "red.png", "topic": "t"}).cases)
    assert f"pictures = {name};" in data.reading


@pytest.mark.parametrize("names", [("img1", "img2"), ("image", "image_2"), ("image_a", "image_b")])
def test_a_series_of_pictures_is_sent_in_order(load, names):
    data = load({names[1]: "blue.png", names[0]: "red.png"})
    assert (pictures(data), data.problems) == ([[png("red"), png("blue")]], ())


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"videoID": "fFjv93ACGo8"}, '"videoID" names a video file'),
        ({"clip": "https://a.example/a.MOV?t=1"}, '"clip" names a video file'),
        ({"url": "https://www.youtube.com/watch?v=1"}, "is a web page"),
        ({"document": "a.pdf", "image": ""}, "a.pdf is missing"),
        ({"files": '["a.pdf", "b.pdf"]'}, "a.pdf is missing"),
        ({"speech": "a.wav"}, '"speech" names a sound file'),
        ({"image": "a.mp4"}, "a.mp4 is a video file"),
        ({"stimulus": "red.png"}, 'its picture in "stimulus" would not be sent'),
        ({"solution_image": "red.png"}, '"solution_image" would not be sent'),
        ({"left": "red.png", "right": "blue.png"}, "image_1, image_2"),
        ({"url": "https://a.example/a.jpg?w=1"}, "--fetch-urls"),
        ({"img": "0001"}, "is missing"),
    ],
)
def test_a_row_is_never_asked_without_its_media(load, cells, cause):
    data = load(cells, {})
    assert [case.item.id for case in data.cases] == ["2"]
    assert cause in said(data, fatal=True)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"inputs": {"shown": "a.png"}}, '"inputs" would not be sent'),
        ({"options": [{"text": "x", "correct": True}, {"text": "y"}]}, "an option is an object"),
    ],
)
def test_objects_that_hold_a_picture_or_an_option_are_bad_rows(tmp_path, cells, cause):
    data = load_file(write_rows(tmp_path / "a.jsonl", [{"question": "Q?", "answer": "A"} | cells]))
    assert (data.cases, cause in said(data, fatal=True)) == ((), True)


def test_the_line_on_columns_counts_rows_without_a_picture(load):
    assert "pictures = image (in 1 of 2 rows);" in load({"image": "red.png"}, {}).reading


def test_a_row_whose_picture_is_only_in_another_column_is_a_bad_row(load):
    data = load({"image": "red.png"}, {"file_name": "blue.png"})
    assert [(p.where, p.fatal) for p in data.problems] == [("a.csv, row 3", True)]


def test_a_mapping_settles_what_a_column_is(load):
    cells = {"video": "a.mp4", "img": "red.png"}
    for mapping in ('groups = ["video", "img"]', "images = []"):
        data = load(cells, mapping=mapping)
        assert (pictures(data), list(data.cases[0].item.groups)) == ([[]], ["video", "img"])
    data = load({"shown": "red.png", "file_name": "red.png"}, mapping='images = "shown"')
    assert list(data.cases[0].item.groups) == ["file_name"]
    assert load({"video": "a.mp4"}, mapping="").cases[0].item.media[0].tag == "video"


def test_a_run_says_once_how_it_read_the_columns(cli, tmp_path):
    (tmp_path / "red.png").write_bytes(png("red"))
    (tmp_path / "mine.py").write_text(
        "import sys\ndef m(prompt, images):\n    print('called', file=sys.stderr)\n    return 'A'"
    )
    row = {"Question": "Q?", "img": "red.png", "A)": "x", "B)": "y", "answer": "A", "topic": "t"}
    path = write_rows(tmp_path / "a.jsonl", [row | {"why": "word " * 40}])
    outcome = cli("run", path, "-m", f"py:{tmp_path}/mine.py:m,id=1", "--json")
    line = (
        f"Columns of {path}: question = Question; pictures = img; options = A), B); "
        "answer = answer; groups = topic; not read = why\n"
    )
    assert outcome.run["value"] == 100
    assert outcome.err.count(line) == 1
    assert outcome.err.index(line) < outcome.err.index("called")


def test_a_large_group_has_its_breakdown_or_a_warning(cli, tmp_path):
    (tmp_path / "mine.py").write_text("def m(prompt, images):\n    return 'x'")
    rows = [{"question": f"{n}?", "answer": "x", "sort": n // 2, "uid": n} for n in range(1002)]
    path = write_rows(tmp_path / "a.jsonl", rows)
    outcome = cli("run", path, "-m", f"py:{tmp_path}/mine.py:m,id=1", "--json")
    assert {name: len(values) for name, values in outcome.run["groups"].items()} == {"sort": 501}
    assert 'the group "uid" has 1,002 values' in outcome.err
