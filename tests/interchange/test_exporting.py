import csv
import json
import tomllib
from io import StringIO

import openpyxl
import PIL.Image
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snellen.interchange.spreadsheets import to_csv, unescape_formula
from snellen.planning.protocol_file import read_protocol
from tests.support.judging import item_in, spec
from tests.support.openai_server import OpenAIServer

REPLIES = ["=1+1", "-3", "@cell", " +2", 'Größe "7",\nor so', "https://example.org"]


def always_a(prompt, *more, **options):
    return "A"


@pytest.fixture
def run(shell):
    rows = [
        {"id": f"-q{at}", "question": "How much?", "answer": "-3", "topic": ["=x", "y"][at % 2]}
        for at in range(len(REPLIES))
    ]
    replies = [{"id": row["id"], "reply": text} for row, text in zip(rows, REPLIES, strict=True)]
    return shell.imported(shell.write("m.jsonl", replies), shell.write("quiz.jsonl", rows))


def choices(shell, benchmark, replies, *, status=0):
    """A run of a split without answers."""
    rows = [
        {"index": id_, "question": "Pet?", "A": "cat", "B": "dog", "prediction": reply}
        for id_, reply in replies.items()
    ]
    return shell.imported(shell.write("m.jsonl", rows), benchmark, status=status)


def test_a_csv_has_a_row_an_item_and_no_formula(shell, run):
    assert shell("export", run.id, "-o", "out.csv") == 0
    with (shell.folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["reply"] for row in rows] == ["'=1+1", "-3", "'@cell", "' +2", *REPLIES[4:]]
    wanted = {"run": run.id, "model": "m", "protocol": run.protocol.id, "status": "answered"}
    wanted |= {"id": "'-q1", "answer": "-3", "score": "1.0", "gold": "-3", "group:topic": "y"}
    assert rows[1].items() >= wanted.items()
    assert rows[0]["group:topic"] == "'=x"


@given(st.text("=+-@'\t\r\n 1.a;\""))
def test_any_text_is_harmless_in_a_csv_and_can_be_read_back(text):
    (row,) = csv.DictReader(StringIO(to_csv([{"reply": text}]), newline=""))
    assert unescape_formula(row["reply"]) == text
    if row["reply"].lstrip().startswith(("=", "+", "-", "@")):
        assert float(row["reply"]) <= 0


def test_a_sheet_holds_replies_as_text(shell, run):
    assert shell("export", run.id, "-o", "out.xlsx") == 0
    columns = openpyxl.load_workbook(shell.folder / "out.xlsx").active.columns
    _, *cells = next(column for column in columns if column[0].value == "reply")
    assert [(c.value, c.data_type, c.hyperlink) for c in cells] == [(r, "s", None) for r in REPLIES]


def test_parquet_holds_several_runs_with_their_types(shell, run):
    other = choices(shell, "mmstar", {1: "B"})
    assert shell("export", run.id, other.id, "-o", "new/out.parquet") == 0
    rows = pq.read_table(shell.folder / "new/out.parquet").to_pylist()
    assert [row["reply"] for row in rows] == [*REPLIES, "B"]
    assert (rows[1]["score"], rows[1]["gold"], rows[-1]["score"]) == (1, ["-3"], None)


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx", "out.parquet"])
def test_an_export_can_be_imported_reimported(shell, run, name):
    assert shell("export", run.id, "-o", name) == 0
    assert shell.imported(name, "quiz.jsonl").items == run.items


def test_json_lines_of_a_real_run_need_no_data_to_give_the_same_figures(shell):
    model = f"py:{__name__}:always_a"
    run = shell.stored("run", "eyechart", "-m", model, "--limit", 5, "--circular", "--repeats", 2)
    assert shell("export", run.id) == 0
    again = shell.imported(shell.write("out.jsonl", shell.out), "eyechart")
    assert (again.model, again.counts, again.protocol.repeats) == (run.model, run.counts, 2)
    assert (again.metrics, again.intervals) == (run.metrics, run.intervals)


def reimported(shell, run, benchmark, *options):
    assert shell("export", run.id, "-o", "out.jsonl") == 0
    return shell.imported("out.jsonl", benchmark, *options)


def test_an_import_of_eyechart_has_its_acuity(shell):
    run = shell.stored("run", "eyechart", "-m", f"py:{__name__}:always_a", "--limit", 6)
    before = json.loads(shell.out)["runs"][0]["acuity"]
    reimported(shell, run, "eyechart")
    assert json.loads(shell.out)["runs"][0]["acuity"] == before


@pytest.mark.parametrize(
    ("rubric", "verdicts", "value"),
    [("agreement", ("0.5", "0.0"), 25), ("which-option", ("A", "none"), 50)],
)
def test_json_lines_keep_a_judge_s_verdicts(shell, rubric, verdicts, value):
    options = {"options": ["cat", "dog"]} if rubric == "which-option" else {}
    rows = [{"question": f"[{n}] Pet?", "answer": "cat", **options} for n in range(2)]
    quiz = shell.write("quiz.jsonl", rows)
    with OpenAIServer(lambda b: verdicts[item_in(b)] if b["model"] == "j" else "Hm.") as server:
        judging = ("--judge", spec(server, "j"), "--rubric", rubric)
        run = shell.stored("run", quiz, "-m", spec(server, "m"), *judging)
    imported = reimported(shell, run, quiz)
    assert (run.value, imported.metrics, imported.items) == (value, run.metrics, run.items)
    assert imported.protocol.judge_name == "openai:j in out.jsonl"


@pytest.mark.parametrize(
    ("flags", "reply"),
    [
        (("--box", "yxyx-pixels"), '{"bbox": [0, 0, 100, 200]}'),
        (("--grid", 2), '{"cells": ["A1"]}'),
    ],
)
def test_json_lines_keep_the_way_that_boxes_are_written(shell, flags, reply):
    PIL.Image.new("RGB", (400, 200)).save(shell.folder / "a.png")
    row = {"image": "a.png", "object": "cat", "box": [0, 0, 0.5, 0.5]}
    quiz = shell.write("quiz.jsonl", [row])
    with OpenAIServer(lambda body: reply) as server:
        run = shell.stored("run", quiz, "-m", spec(server, "m"), *flags)
    imports = reimported(shell, run, quiz), reimported(shell, run, quiz, "--data", quiz)
    assert [each.metrics["giou"] for each in (run, *imports)] == [1, 1, 1]


def test_a_protocol_file_holds_the_whole_protocol(shell, run):
    assert shell("export", run.id, "-o", "p.toml") == 0
    assert read_protocol(shell.folder / "p.toml") == run.protocol
    assert tomllib.loads((shell.folder / "p.toml").read_text())["id"] == run.protocol.id


def test_a_file_that_is_replaced_keeps_its_permissions(shell, run):
    path = shell.folder / shell.write("out.csv", "old")
    path.chmod(0o600)
    assert shell("export", run.id, "-o", path) == 0
    assert (path.stat().st_mode & 0o777, "How much?" in path.read_text("utf-8")) == (0o600, True)


def test_mmmu_s_submission_has_letters_and_open_replies(shell):
    rows = [
        {"id": "test_Art_1", "A": "cat", "B": "dog", "prediction": "It is the dog."},
        {"id": "test_Art_2", "A": "cat", "B": "dog", "prediction": "Hm."},
        {"id": "test_Art_3", "prediction": "So it is 4."},
    ]
    rows = [row | {"index": at, "question": "Which?"} for at, row in enumerate(rows)]
    run = shell.imported(shell.write("m.jsonl", rows), "mmmu")
    assert run.value is None
    assert shell("export", run.id, "--format", "submission") == 0
    assert json.loads(shell.out) == {
        "test_Art_1": "B",
        "test_Art_2": "",
        "test_Art_3": "So it is 4.",
    }
    assert '1 reply gave no answer: a choice is written as ""' in shell.err


def test_mmbench_s_submission_has_every_rotation(shell):
    run = choices(shell, "mmbench", {7: "=B", 1_000_007: "A. cat"})
    assert shell("export", run.id, "--format", "submission", "-o", "s.xlsx") == 0
    header, *rows = openpyxl.load_workbook(shell.folder / "s.xlsx").active.values
    rows = [dict(zip(header, row, strict=True)) for row in rows]
    assert [(r["index"], r["B"], r["D"], r["prediction"]) for r in rows] == [
        (7, "dog", None, "=B"),
        (1_000_007, "dog", None, "A. cat"),
    ]
    assert shell.imported("s.xlsx", "mmbench").items == run.items


def test_seed_bench_s_submission_is_json_lines(shell):
    assert shell("export", choices(shell, "seed-bench", {12: "dog"}).id, "--format=submission") == 0
    assert shell.out == '{"question_id": "12", "prediction": "B"}\n'


@pytest.mark.parametrize(
    ("benchmark", "key"), [("textvqa", "question_id"), ("docvqa", "questionId")]
)
def test_a_submission_of_open_answers_is_a_list(shell, benchmark, key):
    rows = [{"index": 12, "question": "Brand?", "prediction": "Acme"}]
    run = shell.imported(shell.write("m.jsonl", rows), benchmark)
    assert shell("export", run.id, "--format", "submission") == 0
    assert json.loads(shell.out) == [{key: 12, "answer": "Acme"}]


def test_mme_s_submission_has_pairs_on_adjacent_lines(shell):
    asked = [(1, "Red?", "Yes"), (2, "Tan?", "No"), (1, "Blue?", "No"), (2, "Pink?", "Yes")]
    rows = [
        {"index": at, "category": "color", "image_path": f"color/{picture}.jpg"}
        | {"question": question, "answer": answer, "prediction": "Yes,\n\tit is"}
        for at, (picture, question, answer) in enumerate(asked)
    ]
    run = shell.imported(shell.write("m.jsonl", rows), "mme")
    assert "name where it goes with -o" in shell.refusal("export", "--format", "submission")
    assert shell("export", run.id, "--format", "submission", "-o", "sent") == 0
    lines = (shell.folder / "sent/color.txt").read_text().splitlines()
    assert lines[1] == "1.jpg\tBlue? Please answer yes or no.\tNo\tYes,  it is"
    again = shell.imported("sent", "mme")
    assert (again.protocol.id, again.metrics) == (run.protocol.id, run.metrics)


def test_an_incomplete_run_gives_no_submission(shell):
    run = choices(shell, "mmbench", {1: "A", 2: "Failed to obtain answer via API"}, status=3)
    error = shell.refusal("export", run.id, "--format", "submission", "-o", "s.xlsx")
    assert "no reply for 1 item" in error
    assert not (shell.folder / "s.xlsx").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "out.dat"], "its name doesn't say the format"),
        (["--format", "parquet"], "can't be printed"),
        (["--format", "submission"], "quiz has no submission file"),
        (["-o", "quiz.jsonl/out.csv"], "can't write it"),
    ],
)
def test_an_export_that_can_t_be_made_says_why(shell, run, arguments, message):
    assert message in shell.refusal("export", run.id, *arguments)
