import PIL.Image
import pytest

from snellen.experiments.variants import Variant
from tests.support.commands import colour_quiz, write_rows

MODELS = """
def _dark(images):
    return sum(images[0].resize((1, 1)).getpixel((0, 0))) < 300

def by_day(prompt, images):
    return "B" if _dark(images) and "style" not in prompt else "A"

def by_night(prompt, images):
    return "A" if _dark(images) else "B"

def shy(prompt, images):
    return "I'm sorry, I can't help with that." if _dark(images) else "A"

def ranks(prompt, images):
    return "A"

ranks.rank = lambda query: [-float("Answer with" in query.prompt), -0.5]
"""
DAY, NIGHT, SHY, RANKS = (
    f"py:eyes.py:{name},id=1" for name in ("by_day", "by_night", "shy", "ranks")
)


@pytest.fixture
def pale(tmp_path):
    """Twenty pale pictures whose answer is A. The first five questions are about colour."""
    (tmp_path / "eyes.py").write_text(MODELS)
    rows = []
    for n in range(20):
        PIL.Image.new("RGB", (16, 16), (250, 250, 230 + n)).save(tmp_path / f"{n}.png")
        question = "Is it yellow?" if n < 5 else "Is it day?"
        rows.append({"image": f"{n}.png", "question": question, "A": "y", "B": "n", "answer": "A"})
    return write_rows(tmp_path / "pale.jsonl", rows)


def by_style(outcome, model=0):
    return {each["style"]: each for each in outcome.json["models"][model]["styles"]}


def test_each_style_has_its_paired_drop_and_the_gain_of_spe(cli, pale):
    command = ("shift", pale, "-m", DAY, "--style", "blur", "--style", "x-ray", "--spe")
    outcome = cli(*command, "--json")
    found = by_style(outcome)
    assert (outcome.status, len(outcome.json["runs"])) == (0, 6)
    assert [each["drop"] and each["drop"]["difference"] for each in found.values()] == [
        None,
        0,
        100,
    ]
    assert [each["spe_gain"]["difference"] for each in found.values()] == [0, 0, 100]
    assert found["x-ray"]["p_corrected"] == pytest.approx(2 * found["x-ray"]["drop"]["p_value"])
    assert "drop without 5 colour items" in cli(*command).out


def test_the_drop_is_also_given_without_the_questions_about_colour(cli, pale):
    outcome = cli("shift", pale, "-m", DAY, "--json")
    found = by_style(outcome)
    assert len(found) == 12
    assert "lost under sketch, tattoo, thermal, x-ray, and 5 of 20" in outcome.err
    assert (found["blur"]["unanswerable"], found["blur"]["drop_answerable"]) == ([], None)
    x_ray = found["x-ray"]
    assert len(x_ray["unanswerable"]) == 5
    assert x_ray["drop_answerable"]["interval"][0] < x_ray["drop"]["interval"][0]


@pytest.mark.parametrize(("limit", "verdict"), [(20, "changes"), (2, "changes within chance")])
def test_a_change_of_order_is_told_from_chance(cli, pale, limit, verdict):
    styles = ("--style", "blur", "--style", "low-light", "--limit", limit)
    _, blur, dark = cli("shift", pale, "-m", DAY, "-m", NIGHT, *styles, "--json").json["orders"]
    assert (blur["verdict"], blur["models"]) == ("same", [DAY, NIGHT])
    assert (dark["verdict"], dark["models"]) == (verdict, [NIGHT, DAY])
    assert dark["swapped"] == [[DAY, NIGHT]]


def test_a_refused_style_has_no_score_and_no_drop(cli, pale):
    command = ("shift", pale, "-m", SHY, "--style", "x-ray")
    found = by_style(cli(*command, "--json"))["x-ray"]
    assert (found["refused"], found["value"], found["drop"]) == (True, None, None)
    assert "refused" in cli(*command).out


def test_its_runs_are_those_of_the_same_flags_of_run(cli, pale):
    shifted = cli("shift", pale, "-m", DAY, "--style", "jpeg", "--spe", "--json").json["runs"][-1]
    run = cli("run", pale, "-m", DAY, "--treatment", "jpeg", "--prompt", "spe", "--json").run
    assert (run["id"], run["calls"]["made"]) == (shifted["id"], 0)


def test_spe_leaves_the_options_hidden_when_they_are_ranked(cli, pale):
    outcome = cli(
        "shift", pale, "-m", RANKS, "--method", "rank", "--style", "blur", "--spe", "--json"
    )
    assert [run["value"] for run in outcome.json["runs"]] == [100] * 4
    run = cli("run", pale, "-m", RANKS, "--method", "rank", "--prompt", "spe", "--json").run
    assert run["id"] == outcome.json["runs"][2]["id"]


def test_a_dry_run_counts_the_calls_and_stores_nothing(cli, pale, tmp_path):
    outcome = cli("shift", pale, "-m", DAY, "--spe", "--dry-run", "--json")
    assert outcome.json["models"][0]["calls"] == 20 * 12 * 2
    assert not (tmp_path / "snellen-runs").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--style", "scetch"), 'Did you mean "sketch"'),
        (("--blind",), "shows no images"),
        (("--spe", "--prompt", "spe"), "leave out --prompt spe"),
        (("--editor", "openai:e"), "each style named"),
        (("--editor", "hf:e", "--style", "blur"), "can't edit images"),
    ],
)
def test_bad_usage_is_named(cli, pale, flags, message):
    outcome = cli("shift", pale, "-m", DAY, *flags)
    assert (outcome.status, message in outcome.err) == (2, True)


def test_in_an_audit_a_treatment_is_a_variant_outside_the_range(cli, pale):
    outcome = cli("audit", pale, "-m", DAY, "--treatment", "x-ray", "--treatment", "blur", "--json")
    runs = {run["variant"]: run for run in outcome.json["runs"]}
    (found,) = outcome.json["models"]
    assert (runs["base"]["value"], runs["x-ray"]["value"]) == (100, 0)
    assert (runs["x-ray"]["factor"], runs["x-ray"]["flags"]) == ("style", "--treatment x-ray")
    assert found["factors"].keys() <= {"prompt", "format", "parser"}
    assert not Variant("x-ray", "style").in_range
    assert {k: v["difference"] for k, v in found["style_drops"].items()} == {
        "x-ray": 100,
        "blur": 0,
    }


def test_a_full_audit_adds_a_few_styles(cli, tmp_path, pale):
    runs = cli("audit", colour_quiz(tmp_path, 1), "-m", DAY, "--full", "--json").json["runs"]
    assert [r["variant"] for r in runs if r["factor"] == "style"] == ["sketch", "blur", "jpeg"]
