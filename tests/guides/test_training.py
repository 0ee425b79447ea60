from pathlib import Path

from tests.support import tiny_models
from tests.support.commands import colour_quiz
from tests.support.guides import follow


def test_six_checkpoints_take_one_command_and_no_hash(cli, tmp_path):
    for step in range(100, 700, 100):
        tiny_models.save(tiny_models.llava, tmp_path / f"out/checkpoint-{step}", seed=step)
    colour_quiz(tmp_path, 4, "charts.jsonl")
    colour_quiz(tmp_path, 3, "receipts.jsonl")
    run, *others = follow(cli, "training")
    header, *rows = run.out.splitlines()[:7]
    assert header.split()[:4] == ["model", "charts", "receipts", "Avg."]
    assert [row.split()[0] for row in rows] == [f"ft-{step}" for step in range(100, 700, 100)]
    assert run.out.count("(step 600)") == 2
    assert {outcome.status for outcome in (run, *others)} == {0}
    assert Path("report.html").read_text().count('aria-label="Score by step"') == 2
    copied = cli("list", "runs", "--store", "coauthor-runs", "--tag", "step=600", "--json")
    assert [each["benchmark"] for each in copied.json["runs"]] == ["charts", "receipts"]
