"""A score that the prompt holds down says so."""

import pytest

import snellen
from tests.support.commands import write_rows

CAPTION = "The chart shows the sales of several products over the years."


@pytest.fixture
def data(tmp_path):
    rows = [
        {"id": f"q{n}", "question": f"What is bar {n}?", "answer": "12" if n % 2 else "Oslo"}
        for n in range(10)
    ]
    return write_rows(tmp_path / "items.jsonl", rows)


def captions_unless_told(prompt, images):
    return "12" if "digits only" in prompt else CAPTION


def test_sentences_are_named_with_an_example_and_the_advice_removes_them(cli, data):
    command = ("run", data, "-m", f"py:{__name__}:captions_unless_told")
    out = cli(*command).out
    assert "10 of 10 replies ignore the form" in out
    assert f'item q0: "{CAPTION}"' in out
    assert "--prompt spelled-out" in out
    assert "ignore the form" in cli(*command, "--json").err
    better = cli(*command, "--prompt", "spelled-out", "--json").run
    assert (better["value"], better["ignored_form"]) == (50, None)


@pytest.mark.parametrize(
    ("reply", "options"),
    [
        ("7", {}),
        ("I cannot make out the picture at all, sorry.", {}),
        ("The bar is a little taller than its neighbour.\nAnswer: 7", {}),
        ("The bar is a little taller than the others, so it is 7.", {"prompt": "step-by-step"}),
    ],
)
def test_wrong_answers_refusals_and_requested_working_are_not_blamed(data, reply, options):
    run = snellen.run(data, lambda *_: reply, store=data.parent, **options)
    assert (run.value, run.to_dict()["ignored_form"]) == (0, None)


def test_an_audit_of_open_questions_tries_the_spelled_out_prompt(cli, data):
    runs = cli("audit", data, "-m", f"py:{__name__}:captions_unless_told", "--json").json["runs"]
    scores = {run["variant"]: run["value"] for run in runs if run["factor"] == "prompt"}
    assert (scores["spelled-out"], scores["answer-cue"], len(scores)) == (50, 0, 5)
