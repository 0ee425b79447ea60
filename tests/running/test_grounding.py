import json

import pytest

import snellen
from snellen.analysis.grounding import grounding_of
from tests.support.boxes import finder, hunt, hunt_rows, red_pixels
from tests.support.commands import colour_quiz, write_rows
from tests.support.openai_server import OpenAIServer, images_of, text_of

pytestmark = pytest.mark.usefixtures("cli")


def in_pixels(body):
    return json.dumps({"bbox": red_pixels(images_of(body)[-1])[0]})


def as_gemini(body):
    (x1, y1, x2, y2), (width, height) = red_pixels(images_of(body)[-1])
    box = [1000 * share for share in (y1 / height, x1 / width, y2 / height, x2 / width)]
    return json.dumps({"box_2d": box})


def scripted(replies):
    """`replies` go to the kites in order of their size, and then to the whales."""

    def model(prompt, images):
        n = round(red_pixels(images[0])[0][0] / 20) - 1
        reply = replies[n + len(replies) // 2 * ("whale" in prompt)]
        if isinstance(reply, Exception):
            raise reply
        return reply or finder(prompt, images)

    return model


def test_a_run_without_a_judge_is_complete_and_has_no_grades(tmp_path):
    run = snellen.run(hunt(tmp_path), finder)
    assert (run.complete, run.metric, run.counts["answered"]) == (True, "giou", 12)
    assert run.value == pytest.approx(1)
    assert (run.metrics["hallucination"], run.metrics["grade"]) == (0, None)
    assert run.to_dict()["box"] == "xyxy"
    assert "score" not in run.metrics


def test_misses_count_against_giou_and_unreadable_is_not_absent(tmp_path):
    model = scripted([None, None, "absent", "Hmm.", None, "[0.1, 0.1, 0.2, 0.2]", "Hmm.", None])
    run = snellen.run(hunt(tmp_path, count=4), model)
    wanted = {"giou": 0, "giou_found": 1, "found": 50, "hallucination": 25, "said_absent": 50}
    assert {name: run.metrics[name] for name in wanted} == pytest.approx(wanted)
    assert run.counts["unreadable"] == 2
    assert [item["score"] for item in run.items] == pytest.approx([1, 1, 1, 0, -1, 0, -1, 1])
    official = snellen.run(hunt(tmp_path, count=4), model, protocol="official")
    assert (official.metric, official.value) == ("giou_found", pytest.approx(1))


def test_failed_calls_bound_giou_over_its_whole_range(tmp_path):
    lost = ValueError("lost")
    run = snellen.run(hunt(tmp_path, count=4), scripted([*[None] * 3, lost, lost, *[None] * 3]))
    assert (run.value, *run.bounds) == pytest.approx((1, 0.5, 1))


def test_a_judge_sees_the_description_and_misses_get_no_grade(tmp_path):
    asked = []

    def judge(prompt, images):
        asked.append(prompt)
        return "Grade: 2"

    model = scripted([None, None, None, "absent", *["[0.1, 0.1, 0.2, 0.2] A whale."] * 4])
    run = snellen.run(hunt(tmp_path, count=4), model, judge=judge)
    assert [run.metrics[name] for name in ("grade", "grade_found", "grade_2_or_more")] == [
        1.5,
        2,
        75,
    ]
    shares = {grade: share.value for grade, share in grounding_of(run).grades.items()}
    assert shares == {"not found": 25, "0": 0, "1": 0, "2": 75, "3": 0}
    assert asked
    assert all('"Something red."' in prompt and "bbox" not in prompt for prompt in asked)


def test_questions_and_boxes_in_one_file_are_never_pooled(tmp_path):
    questions = [
        {"id": n, "image": "0.png", "question": "Colour?", "answer": n} for n in ("red", "x")
    ]
    file = write_rows(tmp_path / "both.jsonl", [*hunt_rows(tmp_path), *questions])

    def model(prompt, images):
        assert ("bbox" in prompt) != ("single word" in prompt.partition("Once more")[0])
        return finder(prompt, images) if "bbox" in prompt else "red"

    assert snellen.run(file, model, prompt="ask-twice").complete
    run = snellen.run(file, model)
    assert (run.metric, run.value, run.metrics["giou"]) == ("accuracy", 50, pytest.approx(1))


@pytest.mark.parametrize(
    ("model", "flags", "sent"),
    [
        ("m,box=xyxy-pixels", (), (1920, 1080)),
        ("m,box=xyxy-pixels", ("--max-pixels", 640 * 360), (640, 360)),
        ("m,box=xyxy-pixels,max_image_side=480", ("--max-pixels", 640 * 360), (480, 270)),
        ("m,box=xyxy-pixels,max_image_side=480", ("--shots", 1), (480, 270)),
        ("claude-sonnet-4-5", (), (1456, 819)),
        ("Qwen2.5-VL-7B", ("--max-pixels", 640 * 360), (644, 364)),
    ],
)
def test_pixels_refer_to_the_picture_as_it_was_sent(cli, tmp_path, model, flags, sent):
    file = hunt(tmp_path, count=2, size=(1920, 1080))
    with OpenAIServer(in_pixels) as server:
        run = cli("run", file, "-m", f"openai:{model},base_url={server.url}", *flags, "--json").run
    assert {red_pixels(images_of(body)[-1])[1] for body in server.requests} == {sent}
    assert run["value"] > 0.97
    for picture in tmp_path.glob("*.png"):
        picture.unlink()
    assert cli("score", run["id"], "--json").run["value"] == run["value"]


def test_two_conventions_are_two_runs_of_one_protocol_that_compare(cli, tmp_path):
    with OpenAIServer(as_gemini) as server:
        model = f"openai:m,base_url={server.url}"
        models = ("-m", f"{model},box=gemini", "-m", f"{model},box=xyxy-1000")
        outcome = cli("run", hunt(tmp_path), *models, "--json")
        right, wrong = outcome.json["runs"]
        assert sum('"box_2d": [ymin' in text_of(body) for body in server.requests) == 12
    assert (right["box"], right["value"]) == ("gemini", pytest.approx(1))
    assert right["protocol"]["id"] == wrong["protocol"]["id"]
    (pair,) = cli("compare", right["id"], wrong["id"], "--json").json["pairs"]
    assert (pair["difference"], pair["won"]) == (pytest.approx(1 - wrong["value"]), 6)

    assert wrong["value"] < 0
    assert right["grounding"]["advice"] is None
    assert f"snellen score {wrong['id']} --parser box:yxyx-1000" in " ".join(outcome.err.split())
    again = cli("score", wrong["id"], "--parser", "box:yxyx-1000", "--json").run
    assert (again["value"], again["calls"]["made"]) == (pytest.approx(1), 0)
    assert "asked for as xyxy-1000 and read as yxyx-1000" in cli("show", again["id"]).out


def test_a_convention_changes_nothing_on_other_benchmarks(cli, tmp_path):
    quiz = colour_quiz(tmp_path, 3)
    with OpenAIServer() as server:
        model = f"openai:m,base_url={server.url}"
        plain, boxed = (
            cli("run", quiz, "-m", model + o, "--json").run for o in ("", ",box=gemini")
        )
    assert (boxed["id"], boxed["calls"]) == (plain["id"], {"made": 0, "reused": 3})


def test_a_grid_is_drawn_and_gives_a_paired_difference(tmp_path):
    seen = []

    def model(prompt, images):
        if "cells" not in prompt:
            return finder(prompt, images)
        seen.append(images[0])
        return '{"cells": ["A2"]}'

    plain, gridded = (snellen.run(hunt(tmp_path), model, grid=n) for n in (None, 2))
    assert (seen[0].size, seen[0].getpixel((199, 60))) == ((400, 200), (0, 0, 0))
    assert gridded.items[0]["answer"] == "0,0.5,0.5,1"
    with pytest.raises(snellen.InputError, match="--vary grid"):
        snellen.compare(plain, gridded)
    (pair,) = snellen.compare(plain, gridded, vary="grid").pairs
    assert (pair.paired, pair.items) == (True, 6)
    assert pair.difference == pytest.approx(plain.value - gridded.value)


def test_the_analysis_fits_lines_to_found_objects(tmp_path):
    # Every kite lies within this box, so GIoU is the kite's share of it.
    run = snellen.run(hunt(tmp_path), scripted(["absent", *["[0, 0, 1, 1]"] * 11]))
    found = grounding_of(run)
    line = found.lines[0]
    assert (line.x, line.y, line.points) == ("size", "giou", 5)
    assert (line.slope, line.intercept, line.r_squared) == pytest.approx((0.01, 0, 1), abs=1e-6)
    assert sum(each.objects for each in found.bins) == len(found.points) == 6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("hunt.jsonl", "-m", "py:json:dumps,box=gemni"), 'Did you mean "gemini"?'),
        (("hunt.jsonl", "--grid", 27), "--grid must be 26 or less"),
        (("quiz.jsonl", "--grid", 4), "--grid is for items that ask for a box"),
        (("quiz.jsonl", "--parser", "box:gemini"), "is for replies that give a box"),
        (("quiz.jsonl", "--data", "hunt.jsonl"), "can't score the data's boxes"),
    ],
)
def test_bad_usage_is_refused(cli, tmp_path, arguments, message):
    hunt(tmp_path, count=1), colour_quiz(tmp_path, 1)
    outcome = cli("run", "-m", "py:tests.support.boxes:finder", *arguments)
    assert (outcome.status, message in outcome.err) == (2, True)


def test_each_picture_is_asked_for_the_users_absent_object_unless_it_has_one(cli, tmp_path):
    model = ("-m", "py:tests.support.boxes:finder")
    names = ("--absent", "unicorn", "--absent", "Kite", "--absent", "whale")
    run = cli("run", hunt(tmp_path), *model, *names, "--json").run
    assert (run["counts"]["items"], run["metrics"]["hallucination"]) == (18, 50)


def test_a_callable_declares_its_convention_by_keyword(tmp_path):
    def model(prompt, images):
        return str(red_pixels(images[0])[0])

    run = snellen.run(hunt(tmp_path), model, box="xyxy-pixels")
    assert (run.value, run.to_dict()["box"]) == (pytest.approx(1), "xyxy-pixels")


def test_a_run_of_a_file_is_scored_under_the_official_protocol(cli, tmp_path):
    run = snellen.run(hunt(tmp_path), finder)
    again = cli("score", run.id, "--protocol", "official", "--json").run
    assert (again["metric"], again["value"]) == ("giou_found", pytest.approx(1))
