"""Names, tags and patterns of checkpoints."""

from pathlib import Path

import pytest

import snellen
from snellen.core.model import ModelSpec
from snellen.running.checkpoints import find_checkpoints
from tests.support.commands import colour_quiz, right_where

good, poor = right_where(lambda n: True), right_where(lambda n: n < 2)
GOOD, POOR = f"py:{__name__}:good,id=1", f"py:{__name__}:poor,id=2"


@pytest.fixture(autouse=True)
def _quizzes(cli, tmp_path):
    colour_quiz(tmp_path, 10)
    colour_quiz(tmp_path, 8, "other.jsonl")


def test_a_name_and_tags_change_no_id_and_outlast_a_command_without_them(cli):
    plain = cli("run", "quiz.jsonl", "-m", GOOD, "--json").run
    named = cli("run", "quiz.jsonl", "-m", GOOD, "--name", "v2", "--tag", "lr=1e-4", "--json").run
    assert (named["id"], named["protocol"], named["calls"]["made"]) == (
        plain["id"], plain["protocol"], 0,
    )  # fmt: skip
    assert (plain["tags"], named["model"], named["label"]) == ({}, "v2", plain["model"])
    again = cli("run", "quiz.jsonl", "other.jsonl", "-m", GOOD, "--json").json["runs"]
    assert [(run["model"], run["tags"]) for run in again] == [("v2", {"lr": "1e-4"}), ("v2", {})]
    assert plain["model"] in cli("show", "v2@quiz", "--methods").out


def test_a_model_with_a_box_convention_gets_its_name_and_keeps_it(cli):
    model = f"{GOOD},box=xyxy-1000"
    assert cli("run", "quiz.jsonl", "-m", model, "--name", "v2", "--json").run["model"] == "v2"
    assert cli("run", "other.jsonl", "-m", model, "--json").run["model"] == "v2"


def test_a_name_stands_for_the_model_that_got_it_last(cli):
    cli("run", "quiz.jsonl", "-m", POOR, "--name", "new")
    cli("run", "quiz.jsonl", "-m", GOOD, "--name", "new")
    cli("run", "quiz.jsonl", "-m", POOR)
    assert snellen.load("new").value == 100
    cli("run", "quiz.jsonl", "-m", POOR, "--name", "old")
    (pair,) = cli("compare", "new", "old", "--json").json["pairs"]
    assert (pair["model_a"], pair["model_b"], pair["difference"]) == ("new", "old", 80)


def test_a_name_that_covers_two_models_is_warned_of(cli):
    cli("run", "quiz.jsonl", "other.jsonl", "-m", POOR, "--name", "new")
    cli("run", "quiz.jsonl", "-m", GOOD, "--name", "new")
    assert "new stands for different models" in cli("export", "new").err


def test_a_short_name_names_the_models_results(cli):
    Path("snellen.toml").write_text(f'[models]\ngood = "{GOOD}"\n')
    assert cli("run", "quiz.jsonl", "-m", "good", "--json").run["model"] == "good"
    assert snellen.load("good").value == 100


@pytest.mark.parametrize(
    "flags",
    [
        ["-m", POOR, "--name", "both"],
        ["--name", " "],
        ["--name", "a\nb"],
        ["--tag", "step"],
        ["--tag", "a=1", "--tag", "a=2"],
    ],
)
def test_a_bad_name_or_tag_is_refused_before_any_call(cli, flags):
    assert cli("run", "quiz.jsonl", "-m", GOOD, *flags).status == 2
    assert not Path("snellen-runs/calls").exists()


def test_a_pattern_takes_checkpoints_in_the_order_of_their_steps():
    for name in ("checkpoint-1000", "checkpoint-200", "checkpoint-final", "checkpoint-30-v2"):
        Path("run7", name).mkdir(parents=True)
    Path("run7/checkpoint-5.log").touch()
    found = find_checkpoints(ModelSpec("hf", "run7/checkpoint-*"))
    assert [each.step for each in found] == [30, 200, 1000, None]
    adapters = find_checkpoints(ModelSpec("hf", "org/base", {"adapter": "run7/checkpoint-*0"}))
    assert [(each.spec.name, each.spec.options["adapter"]) for each in adapters] == [
        ("org/base", "run7/checkpoint-200"),
        ("org/base", "run7/checkpoint-1000"),
    ]
    with pytest.raises(snellen.InputError, match="no checkpoint matches"):
        find_checkpoints(ModelSpec("hf", "run8/checkpoint-*"))
