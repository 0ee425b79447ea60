"""Benchmarks that are given as Python objects."""

import datasets
import numpy as np
import pandas as pd
import PIL.Image
import pytest

import snellen
from tests.support.commands import COLOURS

RGB = {PIL.Image.new("RGB", (1, 1), name).getpixel((0, 0)): name for name in COLOURS}


def rows():
    return [
        {
            "image": PIL.Image.new("RGB", (8, 8), colour),
            "question": "Which colour?",
            "options": COLOURS,
            "answer": colour,
            "warm": colour in ("red", "yellow"),
        }
        for colour in COLOURS
    ]


def sees(prompt, images):
    return RGB[images[0].getpixel((0, 0))]


def test_equal_content_reuses_calls_in_every_form_and_a_changed_pixel_does_not(cli):
    arrays = [
        row | {"image": np.asarray(row["image"]), "options": np.array(COLOURS)} for row in rows()
    ]
    forms = [rows(), pd.DataFrame(rows()), datasets.Dataset.from_list(rows()), arrays]
    runs = [snellen.run(form, sees, id="v1") for form in forms]
    assert [(run.value, run.calls["made"]) for run in runs] == [(100, 4)] + [(100, 0)] * 3
    assert len({run.id for run in runs}) == 1
    forms[0][2]["image"].putpixel((5, 5), (1, 2, 3))
    changed = snellen.run(forms[0], sees, id="v1")
    assert (changed.calls["made"], changed.benchmark != runs[0].benchmark) == (1, True)


def test_a_dataset_keeps_its_selection_and_its_label_names(cli):
    dataset = datasets.Dataset.from_list(rows()).class_encode_column("answer").select([3, 0])
    dataset = dataset.remove_columns("options")
    for form in (dataset, dataset.to_iterable_dataset()):
        run = snellen.run(form, sees)
        assert (run.value, [item["gold"] for item in run.items]) == (100, [["yellow"], ["red"]])


def test_a_dataframe_may_have_missing_values_paths_and_an_index(cli, tmp_path):
    rows()[0]["image"].save(tmp_path / "red.png")
    frame = pd.DataFrame(
        {"id": ["x", "y"], "image": ["red.png", None], "question": ["A?", "B?"], "answer": [3, 4]}
    )
    run = snellen.run(frame.convert_dtypes().set_index("id"), lambda _, images: "3" * len(images))
    assert [(item["id"], item["score"]) for item in run.items] == [("x", 1), ("y", 0)]
    narrow = frame.assign(answer=np.float32([0.1, 2]))
    assert [item["gold"] for item in snellen.run(narrow, min).items] == [["0.1"], ["2"]]


@pytest.mark.parametrize("mode", ["CMYK", "P", "RGBA"])
def test_any_colour_mode_is_taken(cli, mode):
    converted = [row | {"image": row["image"].convert(mode)} for row in rows()[:1]]
    assert snellen.run(converted, sees).value == 100


def test_a_report_shows_the_pictures_also_after_the_store_has_moved(cli, tmp_path):
    snellen.evaluate([{"colours": rows()}, "eyechart"], lambda *_: "A", limit=2, store="old")
    (tmp_path / "old").rename("new")
    run = next(run for run in snellen.runs(store="new") if run.benchmark == "colours")
    snellen.report(run)
    assert (tmp_path / "report.html").read_text().count("data:image/webp") == 2


def test_a_run_can_be_audited_and_reflected_on(cli):
    audit = snellen.audit(rows(), lambda *_: "A", id="v1")
    assert audit.runs[0].value == 25
    assert len(snellen.reflect(audit.runs[0].id, lambda *_: "Oops.", id="v1").reflections) == 3


def test_check_names_bad_rows_and_writes_nothing(cli, tmp_path):
    found = snellen.check({"mine": [*rows(), rows()[0] | {"answer": "pink"}, "text"]})
    assert (found.items, found.complete) == (4, False)
    assert list(found.to_pandas()["where"]) == ["mine, row 5", "mine, row 6"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"question": ["Why?"], "answer": ["So."]}, "not a benchmark"),
        (datasets.DatasetDict(test=datasets.Dataset.from_dict({"question": ["A?"]})), "one split"),
        ([{"prompt": "Why?"}], "no column question"),
        ([], "name a benchmark"),
    ],
)
def test_what_is_no_table_of_items_is_refused(cli, given, message):
    with pytest.raises(snellen.InputError, match=message):
        snellen.evaluate(given, sees)
