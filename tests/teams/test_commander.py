import asyncio
import json
import shutil
from io import BytesIO

import PIL.Image
import pytest

from tests.support.commands import (
    invoke,
    number_in,
    right_letter,
    spawn,
    wait_for,
    write_rows,
)
from tests.support.hosted import size_of
from tests.support.openai_server import HANG, Fault, Says, images_of, text_of
from tests.support.teams import commanding, is_planning, items_of, plan

PRICE = ",input_price=1000,output_price=0"
"""Ten cents a call."""


def test_the_commander_answers_from_its_teams_reports(members, run, capsys):
    members.scripts = {
        "boss": commanding(plan("eye", "ear"), answer=lambda text: text.split("Letter ")[1][0]),
        "eye": lambda text: f"<think>Letter Z</think>Letter {right_letter(text)}",
        "ear": "Nothing {question}.",
    }
    found = run(members.team()).run
    assert (found["value"], found["usage"]["input_tokens"]) == (100, 1600)
    assert found["team"]["plans"] == {"usable": 4, "repaired": 0, "unusable": 0}
    assert [each["calls"] for each in found["team"]["members"]] == [8, 4, 4]
    trace = items_of(capsys, found)[1]["trace"]
    assert trace["plans"] == [{"round": 1, "reply": plan("eye", "ear"), "problem": None}]
    assert [(each["member"], each["task"], each["reply"]) for each in trace["subtasks"]] == [
        ("eye", "Task 0.", "Letter B"),
        ("ear", "Task 1.", "Nothing {question}."),
    ]
    planning, answering = members.to("boss")[0], members.to("boss")[-1]
    assert "good at eye things" in text_of(planning)
    assert text_of(answering).endswith("from the given choices directly.")
    assert all(len(images_of(body)) == 1 for body in members.requests)
    assert ["response_format" in body for body in (planning, answering)] == [True, False]


def test_every_member_gets_the_earlier_turns_and_their_picture(members, quiz, capsys):
    said = ["<image>What is this?", "A square.", "[0] Which colour?", "red"]
    turns = [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(said)]
    write_rows(quiz, [{"messages": turns, "image": "0.png"}])
    members.scripts = {"boss": commanding(plan("eye")), "eye": "Seen.", "ear": "Heard."}
    assert invoke(capsys, "run", quiz, "-m", members.team()).status == 0
    sent = [("A square." in text_of(body), len(images_of(body))) for body in members.requests]
    assert sent == [(True, 1)] * 3


def test_subtasks_run_side_by_side(members, run):
    both = asyncio.Barrier(2)

    async def waits_for_the_other(text):
        await asyncio.wait_for(both.wait(), 20)
        return "Seen."

    members.scripts = {"boss": commanding(plan("eye", "ear"))}
    members.scripts |= dict.fromkeys(("eye", "ear"), waits_for_the_other)
    assert run(members.team(), "--limit", 1).status == 0


BAD_PLANS = {
    '{"subtasks": [{"member": "eye", ': "no JSON",
    "": "no JSON",
    plan("nose"): '"nose" is not in the team (eye)',
    plan(): "no subtasks",
    plan(*["eye"] * 5): "the most is 4",
}


@pytest.mark.parametrize(("bad", "problem"), BAD_PLANS.items())
def test_a_bad_plan_gets_one_repair(members, run, bad, problem):
    members.scripts = {"boss": commanding(bad, repair=plan("eye")), "eye": "Seen."}
    found = run(members.team(), "--limit", 1).run
    assert problem in text_of(members.to("boss")[1])
    assert (found["notes"], found["team"]["plans"]["repaired"]) == ({"bad plan": 1}, 1)
    assert len(members.to("eye")) == 1


def test_after_a_bad_repair_the_commander_answers_as_it_does_alone(members, run):
    members.scripts = {"boss": commanding("No.", "Still no.", right_letter), "eye": "Seen."}
    run(members.spec("boss"))
    found = run(members.team()).run
    assert (found["value"], found["team"]["plans"]["unusable"]) == (100, 4)
    assert found["notes"] == {"bad plan": 4, "commander answered alone": 4}
    assert [is_planning(text_of(body)) for body in members.requests] == [False] * 4 + [True] * 8


@pytest.mark.parametrize(("enough_after", "rounds_run"), [(2, 2), (99, 3)])
def test_rounds_end_when_the_commander_has_enough_or_at_the_bound(
    members, run, capsys, enough_after, rounds_run
):
    def boss(text):
        reports = text.count("Reply: Seen.")
        more = plan("eye", task=f"Look {reports}.") if reports < enough_after else plan()
        return more if is_planning(text) else "A"

    members.scripts = {"boss": boss, "eye": "Seen."}
    found = run(members.team(rounds=3), "--limit", 1).run
    (item,) = items_of(capsys, found)
    assert [each["round"] for each in item["trace"]["subtasks"]] == [1, 2, 3][:rounds_run]
    assert text_of(members.requests[-1]).count("Reply: Seen.") == rounds_run
    assert found["notes"] == {}


def test_a_region_is_cut_from_the_picture_as_a_person_sees_it(members, folder, capsys):
    upright = PIL.Image.new("RGB", (100, 40), "white")
    upright.paste("red", (70, 0, 100, 20))
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    upright.transpose(PIL.Image.Transpose.ROTATE_90).save(folder / "turned.png", exif=exif)
    PIL.Image.new("RGB", (9, 9)).save(folder / "other.png")
    row = {"images": ["other.png", "turned.png"], "question": "<image 1> or <image 2>?"}
    data = write_rows(folder / "two.jsonl", [row | {"answer": "x"}])
    subtasks = [
        {"member": "eye", "task": "Corner?", "image": 2, "region": [0.7, 0, 1, 0.5]},
        {"member": "ear", "task": "First?", "image": 1},
    ]
    members.scripts = {"boss": commanding(json.dumps({"subtasks": subtasks})), "eye": "", "ear": ""}
    invoke(capsys, "run", data, "-m", members.team())
    (crop,), (whole,) = (images_of(members.to(name)[0]) for name in ("eye", "ear"))
    assert PIL.Image.open(BytesIO(crop)).getcolors() == [(30 * 20, (255, 0, 0))]
    assert size_of(whole) == (9, 9)


def test_a_members_failed_call_fails_the_item_and_only_that_call_is_made_again(members, run):
    members.scripts = {
        "boss": commanding(plan("eye", "ear"), answer=right_letter),
        "eye": lambda text: Fault(400, "Not today") if number_in(text) == 2 else "Seen.",
        "ear": "Heard.",
    }
    outcome = run(members.team())
    assert (outcome.status, outcome.run["counts"]["failed"], outcome.run["value"]) == (3, 1, 100)
    assert "eye: HTTP 400: Not today" in outcome.err
    members.scripts["eye"] = "Seen."
    members.requests.clear()
    assert run(members.team()).status == 0
    assert [body["model"] for body in members.requests] == ["eye", "boss"]


def test_a_stopped_member_stops_the_team_by_name(members, run):
    members.scripts = {"boss": commanding(plan("eye")), "eye": Fault(401)}
    outcome = run(members.team(), "--concurrency", 1)
    assert (outcome.status, outcome.run["counts"]["pending"]) == (3, 4)
    assert outcome.run["stopped"].startswith("eye: not authorised")
    assert len(members.requests) == 2


def test_a_killed_run_resumes_in_the_middle_of_an_item(members, run, quiz, folder):
    members.scripts = {"boss": commanding(plan("eye", "ear")), "eye": "Seen.", "ear": HANG}
    with spawn("run", quiz, "-m", members.team(), "--limit", 1) as process:
        logs = folder / "snellen-runs" / "calls"
        wait_for(lambda: any("Seen." in path.read_text() for path in logs.glob("*/*.jsonl")))
        wait_for(lambda: members.to("ear"))
        process.kill()
    members.scripts["ear"] = "Heard."
    members.requests.clear()
    assert run(members.team(), "--limit", 1).status == 0
    assert [body["model"] for body in members.requests] == ["ear", "boss"]


@pytest.mark.parametrize("mode", ["commander", "vote", "cascade"])
def test_no_request_depends_on_the_gold_answer(members, folder, capsys, mode):
    members.scripts = {"boss": commanding("?", plan("eye", "ear")), "eye": "red", "ear": "blue"}
    sent = []
    for gold in ("ultramarine", "17"):
        data = write_rows(folder / "open.jsonl", [{"question": "Which?", "answer": gold}])
        invoke(capsys, "run", data, "-m", members.team(mode), "--fresh")
        sent.append(sorted(map(json.dumps, members.requests)))
        members.requests.clear()
    assert sent[0] == sent[1] != []


def test_a_reply_is_reused_until_the_team_changes_or_fresh_is_asked(members, run, folder):
    members.scripts = {"boss": commanding(plan("eye")), "eye": Says("Seen.")}

    def calls(team, *flags):
        members.requests.clear()
        return run(team, *flags).run["id"], len(members.requests)

    first, made = calls(members.team())
    shutil.copy("team.toml", "moved.toml")
    assert (made, calls("team:moved.toml")) == (12, (first, 0))
    assert calls(members.team(take_turns=True)) == (first, 0)
    assert calls(members.team(), "--fresh") == (first, 12)
    other, made = calls(members.team(subtask_tokens=7))
    assert (other != first, made) == (True, 4)


def test_the_budget_covers_the_members_calls(members, run):
    members.scripts = {"boss": commanding(plan("eye")), "eye": "Seen."}
    price = ",input_price=0,output_price=20000"  # Ten cents for a reply of five tokens.
    team = members.team(options=price, plan_tokens=5, subtask_tokens=5)
    outcome = run(team, "--budget", 0.75, "--max-tokens", 5)
    assert (outcome.status, len(members.requests)) == (3, 7)
    assert "of the budget of $0.75" in outcome.err
    outcome = run(team, "--budget", 0.75, "--max-tokens", 5)
    assert (outcome.status, len(members.requests)) == (0, 12)
    assert outcome.run["cost"] == pytest.approx(1.2)


def test_the_cost_is_unknown_until_every_members_price_is_known(members, run):
    members.scripts = {"boss": commanding(plan("eye")), "eye": "Seen."}
    assert run(members.team()).run["cost"] is None
    assert run(members.team(), "--budget", 5).status == 2
    assert run(members.team(options=PRICE)).run["cost"] == pytest.approx(1.2)
    assert len(members.requests) == 12


def test_a_dry_run_prices_the_plans_and_bounds_the_rest(members, run):
    members.scripts = {"boss": "", "eye": ""}
    (forecast,) = run(members.team(options=PRICE), "--dry-run").json["models"]
    assert (forecast["calls"], forecast["later_calls"], forecast["cost_at_most"]) == (4, 24, None)
    assert forecast["cost"] == pytest.approx(forecast["input_tokens"] / 1000, rel=0.01)
    assert not members.requests


def test_a_server_that_rejects_structured_output_still_commands(members, run):
    members.parameters = members.parameters - {"response_format"}
    members.scripts = {"boss": commanding(plan("eye"), answer=right_letter), "eye": "Seen."}
    found = run(members.team(), "--concurrency", 1).run
    assert (found["value"], found["notes"]) == (100, {"no structured output": 4})
    assert sum("response_format" in body for body in members.requests) == 1
