import pytest

import snellen
from tests.support.commands import write_rows

REPLIES = ["Kite", "Wren", "Kites", "Der schnellste ist Kite."]


@pytest.fixture
def run(cli, tmp_path):
    rows = [{"question": f"{n} Which is fastest?", "answer": "Kite"} for n in range(4)]
    data = write_rows(tmp_path / "quiz.jsonl", rows)
    return snellen.run(data, lambda prompt, images: REPLIES[int(prompt[0])], quiet=True)


def test_doubtful_replies_are_counted_with_how_far_a_judge_could_move_the_score(cli, run, tmp_path):
    summary = cli("show", run.id, "--json").run
    assert (summary["value"], summary["doubtful"]) == (25, {"replies": 2, "bounds": [25, 75]})
    assert [item.get("doubtful", False) for item in run.items] == [False, False, True, True]
    assert cli("show", run.id, "--items").out.count("answered, doubtful") == 2
    cli("report", run.id, "-o", tmp_path / "report.html")
    for text in (cli("show", run.id).out, (tmp_path / "report.html").read_text()):
        assert "2 doubtful replies count as wrong" in text
        assert "between 25.0 and 75.0" in " ".join(text.split())


def test_a_judge_can_take_only_the_doubtful_replies(run):
    seen = []

    def judge(prompt, images):
        seen.append(prompt)
        return "Verdict: right" if "schnellste" in prompt else "Verdict: wrong"

    (judged,) = snellen.score(run.id, judge=judge, rubric="doubtful").runs
    assert [item["score"] for item in judged.items] == [1, 0, 0, 1]
    assert (len(seen), judged.doubtful, judged.metrics["match"]) == (2, None, 25)
