"""Inspect's and EvalScope's logs, gzipped files, and imports without `--benchmark`.

The files in `logs/` were written by inspect-ai 0.3.298 and evalscope 1.14.1, with mock models.
Local paths were then removed.
"""

import gzip
import json
import shutil
import zipfile
from pathlib import Path

import pytest

import snellen
from tests.support.commands import colour_quiz
from tests.support.judging import spec
from tests.support.openai_server import OpenAIServer

LOGS = Path(__file__).with_name("logs")
LOG = json.loads(gzip.decompress((LOGS / "choices.json.gz").read_bytes()))
SCOPE = LOGS / "evalscope"


def scores(run):
    return {item["id"]: item["score"] for item in run.items}


def as_archive(path, log, header="header.json"):
    """As earlier versions of Inspect wrote it."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(header, json.dumps(log | {"samples": None}))
        for sample in log["samples"]:
            archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
    return path


def test_every_form_of_an_inspect_log_gives_one_run_with_inspects_score(shell):
    files = [LOGS / "choices.eval", LOGS / "choices.json.gz", shell.write("log.json", LOG)]
    files.append(shell.write("reordered.json", dict(reversed(LOG.items()))))
    runs = [shell.stored("import", each) for each in (*files, as_archive(Path("old.eval"), LOG))]
    assert len({run.id for run in runs}) == 1
    run = runs[0]
    assert run.value == 100 * LOG["results"]["scores"][0]["metrics"]["accuracy"]["value"] == 50
    assert (run.model, run.benchmark, run.protocol.max_tokens) == ("mockllm/model", "colours", 64)
    assert [item["status"] for item in run.items] == ["answered"] * 3 + ["truncated"]
    assert (list(run.groups), run.head.warnings) == (["topic"], ())
    assert run.results[1].shown.call.reply.reasoning == "It could be A."
    assert run.results[1].case.item.cluster == run.results[2].case.item.cluster is not None


def test_epochs_are_repeats_and_an_error_is_no_wrong_answer(shell):
    run = shell.stored("import", LOGS / "open.eval", status=3)
    assert (run.protocol.repeats, scores(run)) == (2, {"1": 0.5, "2": 1, "3": None})
    assert (run.counts["failed"], run.items[1]["gold"]) == (1, ["Oslo", "Christiania"])


def test_options_that_inspect_shuffled_keep_their_score(shell):
    assert shell.stored("import", LOGS / "shuffled.eval").value == 75
    assert "logged its own reading" in shell.err


def test_a_log_that_was_cut_off_is_incomplete_or_refused(shell):
    cut = as_archive(Path("cut.eval"), LOG | {"samples": LOG["samples"][:2]}, "_journal/start.json")
    assert shell.stored("import", cut, status=3).counts["pending"] == 2
    Path("half.eval").write_bytes((LOGS / "choices.eval").read_bytes()[:5000])
    assert "half.eval: this log of Inspect is damaged" in shell.refusal("import", "half.eval")


def test_several_right_options_are_not_taken_for_alternatives(shell):
    first, *others = LOG["samples"]
    log = LOG | {"samples": [first | {"target": ["A", "B"]}, *others]}
    assert scores(shell.stored("import", shell.write("log.json", log), status=3))["q1"] is None
    assert "a set of options (A,B)" in shell.err


def test_a_score_that_differs_from_the_logs_is_named(shell):
    first, *others = LOG["samples"]
    log = LOG | {"samples": [first | {"scores": {"choice": {"value": "I"}}}, *others]}
    shell.stored("import", shell.write("log.json", log))
    assert "1 item scored differently than by Inspect, whose rules aren't these: q1" in shell.err


@pytest.mark.parametrize("path", ["subsets", "subsets/reports/toy/general_vmcq.json"])
def test_evalscopes_subsets_make_one_run(shell, path):
    run = shell.stored("import", SCOPE / path)
    assert scores(run) == {"cold-0": 1, "warm-0": 1, "warm-1": 0}
    assert (run.model, run.benchmark, run.protocol.max_tokens) == ("toy", "general_vmcq", 64)
    item = run.results[0].case.item
    assert (item.question, item.options[-1]) == ("Which colour fills it?", "black")
    assert (list(run.groups), run.head.warnings) == (["subset"], ())


@pytest.mark.parametrize("kind", ["reviews", "predictions"])
def test_evalscopes_repeats_are_one_item(shell, kind):
    run = shell.stored("import", SCOPE / f"repeats/{kind}/toy/general_vmcq_warm.jsonl")
    assert (run.protocol.repeats, scores(run)) == (2, {"warm-0": 1, "warm-1": 0})


def test_evalscopes_earlier_form_and_a_missing_review(shell):
    def review(index, reply):
        scored = {"score": {"value": {"acc": 1.0}, "prediction": reply}}
        return {"index": index, "input": f"Sum {index}?", "target": "4", "sample_score": scored}

    file = shell.write("sums_main.jsonl", [review(2, "It is 5."), review(0, "ANSWER: 4")])
    run = shell.stored("import", file, status=3)
    assert scores(run) == {"main-0": 1, "main-1": None, "main-2": 0}


@pytest.mark.parametrize("name", ["mmmu", "mmstar", "cv-bench", "ai2d"])
def test_a_cut_off_log_of_a_built_in_benchmark_is_incomplete(shell, name):
    ids = [f"validation_Art_{n}" for n in range(4)]
    metadata = {"category": "math", "l2_category": "geometry", "type": "2D", "source": "COCO"}
    pairs = zip(LOG["samples"][:3], ids, strict=False)
    samples = [sample | {"id": id_, "metadata": metadata} for sample, id_ in pairs]
    task = LOG["eval"] | {"task": f"inspect_evals/{name}", "dataset": {"sample_ids": ids}}
    file = shell.write("log.json", LOG | {"eval": task, "samples": samples})
    run = shell.stored("import", file, status=3)
    assert (run.benchmark, round(run.value), run.counts["pending"]) == (name, 67, 1)


def test_a_peers_name_of_a_split_selects_it(shell):
    row = {"index": 1, "question": "Which?", "A": "x", "B": "y", "prediction": "A"}
    run = shell.imported(shell.write("m.jsonl", [row, row | {"index": 2}]), "MMBench_TEST_EN")
    assert (run.benchmark, run.protocol.data.split) == ("mmbench", "test")


def test_a_folder_of_several_evalscope_runs_is_refused_with_their_reports(shell):
    assert "subsets/reports/toy/general_vmcq.json" in shell.refusal("import", SCOPE)


def answered_quiz(shell, id_column="id"):
    """Six of ten are right, and the pictures are gone."""
    rows = list(map(json.loads, colour_quiz(shell.folder).read_text().splitlines()))
    for n, row in enumerate(rows):
        row |= {"response": "ABCD"[(n + (n > 5)) % 4], id_column: row.pop("id")}
        (shell.folder / row["image"]).unlink()
    return shell.write("mine.jsonl", rows)


@pytest.mark.parametrize("id_column", ["id", "question_id"])
def test_a_file_with_its_own_items_needs_no_benchmark_and_no_pictures(shell, id_column):
    file = answered_quiz(shell, id_column)
    run = shell.stored("import", file)
    assert (run.value, list(run.groups), run.head.warnings) == (60, ["half"], ())
    assert (run.benchmark, run.items[0]["id"]) == ("mine", "q0")
    assert shell.imported(file, file).id == run.id
    assert snellen.import_run(file, store="other").runs[0].id == run.id


def test_rows_without_ids_are_numbered(shell):
    file = shell.write("m.csv", "question,answer,reply\nWhere?,Oslo,Oslo\nHow many?,3,four\n")
    assert scores(shell.stored("import", file)) == {"1": 1, "2": 0}


def test_replies_alone_need_a_benchmark(shell):
    file = shell.write("m.jsonl", [{"id": 1, "reply": "A"}, {"id": 2, "reply": "B"}])
    assert "Name the benchmark with --benchmark" in shell.refusal("import", file)


def test_a_gzipped_file_reads_as_the_plain_one(shell):
    file = answered_quiz(shell)
    packed = gzip.compress(Path(file).read_bytes())
    Path("mine.jsonl.gz").write_bytes(packed)
    assert shell.stored("import", "mine.jsonl.gz").id == shell.stored("import", file).id
    Path("cut.jsonl.gz").write_bytes(packed[:-20])
    assert "cut.jsonl.gz: it can't be unpacked" in shell.refusal("import", "cut.jsonl.gz")


def test_a_gzipped_data_file_finds_its_pictures_and_has_a_limit(shell, monkeypatch):
    for name in ("quiz.jsonl.gz", "large.jsonl.gz"):
        Path(name).write_bytes(gzip.compress(colour_quiz(shell.folder).read_bytes()))
    assert snellen.check("quiz.jsonl.gz").problems == []
    monkeypatch.setattr("snellen.datasets.formats.gzipped.MAX_UNPACKED", 100)
    assert "over the limit" in shell.refusal("import", "large.jsonl.gz")


def test_a_tools_file_is_scored_as_the_benchmark_that_ends_its_name(shell, shared):
    sheet = shared / "data/recorded/mmbench/vila_13b_CCBench.xlsx"
    run = shell.stored("import", sheet)
    assert (run.benchmark, run.metric, round(run.value, 2)) == ("ccbench", "circular", 23.53)
    shutil.copy(
        shared / "data/recorded/realworldqa/vila_13b_RealWorldQA.xlsx", "RealWorldQA_v9.xlsx"
    )
    assert shell.stored("import", "RealWorldQA_v9.xlsx").benchmark == "RealWorldQA_v9"
    assert "the file's name suggests realworldqa" in shell.err


def test_math_vs_outputs_are_joined_to_questions_whose_pictures_are_absent(shell):
    asked = [
        {"id": "1", "question": "Sum?\n<image1>", "options": [], "answer": "60", "image": "1.jpg"},
        {"id": "2", "question": "Which?", "options": ["x", "y"], "answer": "A", "image": "2.jpg"},
    ]
    replies = [
        {"id": "2", "model": "m", "response": "B", "model_answer": "b", "correct": False},
        {"id": "1", "model": "m", "response": r"\boxed{60}", "model_answer": "60", "correct": True},
    ]
    run = shell.imported(shell.write("m-cot.jsonl", replies), shell.write("test.jsonl", asked))
    assert (scores(run), run.model, run.head.warnings) == ({"1": 1, "2": 0}, "m-cot", ())


def test_replies_that_a_peer_would_give_a_judge_are_named_with_a_command_that_works(shell):
    row = {"question": "Nearer?", "A": "table", "B": "lamp", "answer": "A"}
    said = ["A", "A table is nearer than the lamp is to the camera, as its size shows."]
    file = shell.write("m.jsonl", [row | {"index": n, "prediction": t} for n, t in enumerate(said)])
    assert shell("import", file, "--protocol", "vlmevalkit") == 0
    assert "accuracy 50.0" in shell.out
    assert "can't read 1 of 2 replies. VLMEvalKit would ask a judge" in shell.out
    command = shell.out.split("`")[1].split()[1:]
    with OpenAIServer(lambda body: "Answer: A") as server:
        assert shell(*(spec(server, "j") if word == "MODEL" else word for word in command)) == 0
    assert "accuracy 100.0" in shell.out
    assert "would ask a judge" not in shell.out
