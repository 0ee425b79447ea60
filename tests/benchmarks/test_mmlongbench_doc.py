import json

import pytest

import snellen
from snellen.core.item import Case, Item
from snellen.scoring.scorers.registry import find_scorer


@pytest.mark.parametrize(
    ("form", "gold", "answer", "score"),
    [
        ("Int", "2", "2.0", 1),
        ("Int", "2", "2.9", 0),
        ("Float", "30216492.00", "$30,216,492", 1),
        ("Float", "100.0", "101", 1),
        ("Float", "100.0", "102", 0),
        ("Float", "1.5", "1.5 million", 1),
        ("Float", "0.3", "0", 0),
        ("Str", "abcd", "abxy", 0),
        ("Str", "Acme (UK)", '"acme"', 1),
        ("Str", "2022-01-05", "2022-01-06", 0),
        ("Str", "2022-01-05", "2022-01-05.", 1),
        ("Str", "9 a.m.", "8 a.m.", 0),
        ("Str", "Page 12", "page 13", 0),
        ("Str", "Answerable", "unanswerable", 0),
        ("List", "['23', '7']", "[7, 23]", 1),
        ("List", "['2023', '2024']", "[2023, 2025]", 0),
        ("List", "['green tea', 'milk']", "['milk', 'green pea']", 8 / 9),
        ("List", "['tea', 'milk']", "['tea']", 0),
        ("List", "['tea']", "tea", 1),
    ],
)
def test_an_answer_is_scored_by_the_gold_answers_format(form, gold, answer, score):
    item = Item(id="1", question="What?", groups={"format": (form,)})
    case = Case(item=item, kind="text", gold=(gold,))
    assert find_scorer("mmlongbench-doc")[1](answer, case) == pytest.approx(score)


def test_the_real_items_load_in_the_authors_layout_and_their_answers_score_in_full(
    shared, tmp_path
):
    data = shared / "data/real/mmlongbench-doc"
    rows = json.loads((data / "data/samples.json").read_text(encoding="utf-8"))

    def model(prompt, images):
        return next(row["answer"] for row in rows if row["question"].strip() in prompt)

    options = {"pages": "1", "dpi": 10, "store": tmp_path, "quiet": True}
    run = snellen.run("mmlongbench-doc", model, data=data, **options)
    assert (len(run.items), run.metrics) == (22, {"accuracy": 100, "f1": 100})
