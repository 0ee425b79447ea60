from itertools import count

import pytest

import snellen
from snellen.analysis.labelling import label_order
from snellen.interchange.spreadsheets import to_xlsx
from snellen.store.labels import add_label
from tests.support.commands import write_rows
from tests.support.judging import fair, item_in, open_quiz, right_if_even, spec
from tests.support.openai_server import Fault, OpenAIServer


def lenient(body):
    """Passes half of the wrong replies."""
    return "1" if item_in(body) % 4 < 3 else "0"


@pytest.fixture
def judge():
    with OpenAIServer(lenient) as server:
        yield server


@pytest.fixture
def replies(cli, tmp_path):
    with OpenAIServer(right_if_even) as model:
        return cli("run", open_quiz(tmp_path, 40), "-m", spec(model, "m"), "--json").run["id"]


@pytest.fixture
def judged(cli, replies, judge):
    return cli("score", replies, "--judge", spec(judge, "j"), "--json").run["id"]


def test_repeats_need_the_judge_only_while_verdicts_are_missing(cli, judged, judge):
    lacking = cli("check-judge", judged, "--repeats", 2, "--json")
    assert (lacking.status, lacking.json["itself"]["missing"]) == (3, 40)
    assert "name it with --judge" in lacking.err

    judge.respond = fair
    named = cli("check-judge", judged, "--repeats", 2, "--judge", spec(judge, "j"), "--json").json
    assert named["calls"] == {"made": 40, "reused": 40}
    assert (named["itself"]["kappa"], named["itself"]["confusion"]) == (0.5, [[10, 0], [10, 20]])
    assert cli("check-judge", judged, "--repeats", 2, "--json").json["itself"] == named["itself"]


def test_a_second_judge_may_be_a_model_or_a_judged_run(cli, replies, judged, judge):
    judge.respond = fair
    asked = cli("check-judge", judged, "--second", spec(judge, "k"), "--json").json["second"]
    assert (asked["kappa"], asked["same"], asked["means"]) == (0.5, 0.75, [0.75, 0.5])
    assert asked["interval"][0] < 0.5 < asked["interval"][1]
    other = cli("score", replies, "--judge", spec(judge, "k"), "--json").run
    assert other["calls"]["made"] == 0
    assert cli("check-judge", judged, "--second", other["id"][:6], "--json").json["second"] == asked


def test_a_second_judge_that_fails_leaves_its_items_out(cli, judged, judge):
    judge.respond = lambda body: Fault(400, "No.") if item_in(body) < 3 else lenient(body)
    found = cli("check-judge", judged, "--second", spec(judge, "k"))
    assert found.status == 3
    assert "on 37 items (3 more lack a verdict)" in found.out
    assert "kappa 1.00" in found.out
    assert "quadratic weights" in found.out


def test_labels_given_before_judging_correct_the_score(cli, replies, judged, tmp_path):
    order = [result.case.item.id for result in label_order(snellen.load(replies))]
    assert order == [result.case.item.id for result in label_order(snellen.load(judged))]
    assert order != sorted(order, key=lambda id_: int(id_[1:]))
    store = tmp_path / "snellen-runs"
    for id_ in order[:25]:
        add_label(store, replies, id_, float(int(id_[1:]) % 2 == 0), False)
    add_label(store, replies, order[24], None, False)
    add_label(store, judged, order[0], None, True)  # A flag takes no label back.
    found = cli("check-judge", judged, "--json").json["corrected"]
    assert (found["judged"], found["labels"], found["in_order"]) == (75, 24, True)
    assert found["interval"][0] < 50 < found["interval"][1]
    assert abs(found["value"] - 50) < 10


def test_labels_of_other_replies_dont_count(cli, tmp_path, judge):
    turn = count()
    with OpenAIServer(lambda body: f"reply {next(turn)}") as model:
        command = ("run", open_quiz(tmp_path, 2), "-m", spec(model, "m"), "--json")
        add_label(tmp_path / "snellen-runs", cli(*command).run["id"], "q0", 1, False)
        fresh = cli(*command, "--fresh", "--judge", spec(judge, "j")).run["id"]
    assert "nothing to check the judge against" in cli("check-judge", fresh).err


@pytest.mark.parametrize("form", ["jsonl", "excel-csv", "words", "xlsx"])
def test_a_file_of_labels_reads_the_same_however_it_was_saved(cli, judged, tmp_path, form):
    rows = [{"id": f"q{n}", "label": 1 - n % 2} for n in range(40)]
    file = tmp_path / "labels.csv"
    if form == "jsonl":
        file = write_rows(tmp_path / "labels.jsonl", rows)
    elif form == "xlsx":
        (file := tmp_path / "labels.xlsx").write_bytes(to_xlsx(rows))
    elif form == "excel-csv":
        lines = [f"{row['id']} ;{row['label']},0;" for row in rows]
        file.write_bytes("\r\n".join(["ID;Label;Note", *lines, ";;"]).encode("utf-8-sig"))
    else:
        lines = [f"{row['id']},{['Wrong', 'TRUE'][row['label']]}" for row in rows]
        file.write_text("\n".join(["id,label", *lines, "q0,yes", "q1,"]))
    found = cli("check-judge", judged, "--labels", file, "--json").json
    assert (found["person"]["kappa"], found["corrected"]["value"]) == (0.5, 50)


def test_few_or_hand_picked_labels_are_called_so(cli, judged, tmp_path):
    def check(how_many):
        rows = [{"id": f"q{n}", "label": 1 - n % 2} for n in (*range(how_many), 99)]
        return cli("check-judge", judged, "--labels", write_rows(tmp_path / "l.jsonl", rows))

    assert "no corrected score" in check(5).err
    assert '1 label of no item of the run, such as "q99"' in check(12).err
    assert "only if the labelled items were picked at random" in check(12).out


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("id,label\nq0,1\nq1,7", 'row 3: the label "7" is not a number from 0 to 1'),
        ("id,label\nq0,1\nq0,0", 'row 3: "q0" has another label'),
        ("id,label\n0,1", 'ids like "q0"'),
        ("id,grade\nq0,1", "no column label"),
    ],
)
def test_a_faulty_file_of_labels_is_refused(cli, judged, tmp_path, text, fault):
    (tmp_path / "labels.csv").write_text(text)
    refused = cli("check-judge", judged, "--labels", "labels.csv")
    assert (refused.status, refused.out) == (2, "")
    assert fault in refused.err


def test_misuse_says_what_to_do(cli, replies, judged, judge):
    for arguments, advice in [
        ((replies, "--repeats", 2), "--judge MODEL"),
        ((judged,), "Pass --repeats"),
        ((judged, "--repeats", 1), "2 or more"),
        ((judged, "--repeats", 2, "--judge", spec(judge, "k")), "as --second"),
        ((judged, "--second", spec(judge, "j")), "use --repeats"),
        ((judged, "--second", replies), "no verdicts on the same replies"),
    ]:
        refused = cli("check-judge", *arguments)
        assert refused.status == 2
        assert advice in refused.err


def test_a_judge_of_options_has_an_unweighted_kappa_and_corrects_only_its_items(
    cli, tmp_path, judge
):
    rows = [
        {"id": n, "question": f"[{n}]", "options": ["x", "y"], "answer": "B"} for n in range(24)
    ]
    judge.respond = lambda body: "A" if item_in(body) < 6 else "none"
    with OpenAIServer(lambda body: "Hmm." if item_in(body) < 12 else "B") as model:
        command = ("run", write_rows(tmp_path / "c.jsonl", rows), "-m", spec(model, "m"), "--json")
        run = cli(*command, "--judge", spec(judge, "j"), "--rubric", "which-option").run
    labels = [{"id": n, "label": "b" if n < 6 else "none"} for n in range(12)]
    file = write_rows(tmp_path / "labels.jsonl", labels)
    found = cli("check-judge", run["id"], "--labels", file, "--json").json
    assert (found["person"]["weights"], found["person"]["values"]) == ("none", ["A", "B", "none"])
    assert (found["corrected"]["judged"], found["corrected"]["value"]) == (50, 75)
