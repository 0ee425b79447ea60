import csv
import json

import pytest

import snellen
from snellen.benchmarks.benchmark import Wanted
from snellen.benchmarks.catalogue import benchmark_names, find_benchmark
from snellen.benchmarks.suites import built_in_suites
from snellen.core.item import Case, Item
from snellen.planning.plan import fingerprint
from snellen.scoring.scorers.and_or import and_or
from tests.support.hub_copies import ROWS
from tests.support.judging import spec
from tests.support.openai_server import OpenAIServer, text_of

REPLIES = {"v1_0": "It is crimson.", "v1_1": "x = 7", "v1_2": "I'm sorry, I can't help with that."}


def test_the_provision_suite_is_complete():
    assert set(built_in_suites()["provision"].members) <= set(benchmark_names())


@pytest.mark.parametrize(
    ("gold", "answer", "score"),
    [
        ("-2 <AND> 7", "x is 7 or −2.", 1),
        ("-2 <AND> 7", "x is 2 or 7", 0.5),
        ("7", "17, 7.5, 0.7, 7/8, 7:30 or -7", 0),
        ("7", "It is **7.0** cm", 1),
        ("1200", "$1,200", 1),
        ("no <OR> empty", "I know nothing", 0),
        ("no <OR> Empty box.", "an empty\nbox", 1),
        ("红色", "它是红色的", 1),
        ("a <AND> b <OR> c", "c", 1),
    ],
)
def test_the_rule_counts_whole_parts_of_the_best_alternative(gold, answer, score):
    assert and_or(answer, Case(item=Item(id="", question=""), kind="text", gold=(gold,))) == score


def test_the_authors_json_gives_the_hubs_items(copies, tmp_path):
    (tmp_path / "images").mkdir()
    document = {}
    for row in ROWS["mm-vet"]()["default", "test"]:
        (tmp_path / "images" / row["image"]["path"]).write_bytes(row["image"]["bytes"])
        document[row["question_id"]] = {
            "imagename": row["image"]["path"],
            "question": row["question"],
            "answer": row["answer"],
            "capability": row["capability"].split(",")[::-1],
        }
    (tmp_path / "mm-vet.json").write_text(json.dumps(document))
    places = (copies / "mm-vet", tmp_path, tmp_path / "mm-vet.json")
    loaded = [
        find_benchmark("mm-vet").load(Wanted(split="test", data=place)).cases for place in places
    ]
    assert len(set(map(fingerprint, loaded))) == 1
    assert loaded[1][1].item.groups == {"capability": ("math", "ocr"), "combination": ("math+ocr",)}


def test_without_a_judge_replies_are_collected_and_can_be_judged_or_submitted(cli, copies):
    replies = iter(REPLIES.values())
    with OpenAIServer(lambda body: next(replies)) as model:
        flags = ("--data", copies / "mm-vet", "--concurrency", 1, "--json")
        collected = cli("run", "mm-vet", "-m", spec(model, "m"), *flags)
    run = collected.run
    assert collected.err.startswith("warning: mm-vet needs a judge")
    assert (collected.status, run["counts"]["unscored"]) == (0, 3)
    assert run["metrics"] == {"score": None, "and-or": 50}
    assert json.loads(cli("export", run["id"], "--format", "submission").out) == REPLIES

    with OpenAIServer(lambda body: "0.5" if '"-2 <AND> 7"' in text_of(body) else "0") as judge:
        flags = ("--protocol", "official", "--judge", spec(judge, "j"), "--json")
        judged = cli("score", run["id"], *flags).run
    assert (len(judge.requests), judged["counts"]["refused"]) == (15, 1)
    assert judged["groups"]["capability"]["math"]["value"] == 50
    once = cli("score", judged["id"], "--protocol", "standard", "--json").run
    assert (once["value"], once["protocol"]["judge_repeats"]) == (judged["value"], 1)


@pytest.fixture
def imported(cli, copies, tmp_path):
    def of(scores):
        grades = {
            id_: {"model": ["big"] * len(each), "content": list(map(str, each)), "score": each}
            for id_, each in zip(REPLIES, scores, strict=False)
        }
        (tmp_path / "my_model.json").write_text(json.dumps(REPLIES))
        (file := tmp_path / "my_model_big-grade-2runs.json").write_text(json.dumps(grades))
        return cli("import", file, "--benchmark", "mm-vet", "--data", copies / "mm-vet", "--json")

    return of


def test_recorded_grades_last_through_rescoring_until_a_judge_is_named(cli, imported):
    run = imported([[1, 1], [0.6, 0.4], [0, 0]]).run
    assert (run["model"], run["value"]) == ("my_model", 50)
    assert run["protocol"]["judge_name"] == "big in my_model_big-grade-2runs.json"
    for flags in (("--parser", "raw"), ("--protocol", "official")):
        assert cli("score", run["id"], *flags, "--json").run["value"] == 50
    assert cli("check-judge", run["id"], "--json").json["itself"]["items"] == 3
    assert cli("check-judge", run["id"], "--repeats", 3).status == 2
    with OpenAIServer(lambda body: "1") as judge:
        anew = cli("score", run["id"], "--judge", spec(judge, "j"), "--json").run
    assert (anew["value"], len(judge.requests)) == (100, 3)
    assert "rubric" not in anew["protocol"]["unknown"]


def test_a_missing_grade_is_no_zero_and_a_stray_one_is_refused(cli, imported, tmp_path):
    partial = imported([[1], [1]])
    assert (partial.status, partial.run["value"], partial.run["counts"]["pending"]) == (3, 100, 1)
    assert "the grade 8 is not from 0 to 1" in imported([[8]]).err
    (tmp_path / "my_model.json").unlink()
    alone = cli("import", "my_model_big-grade-2runs.json", "--benchmark", "mm-vet")
    assert "beside it, as my_model.json" in alone.err


@pytest.mark.parametrize(
    ("file", "value"),
    [
        ("llava-v1.5-13b_gpt-4-grade-1runs.json", 36.1468),
        ("llava-v1.5-13b_gpt-4-grade-3runs.json", 36.315),
        ("llava-v1.5-7b_gpt-4-grade-3runs.json", 31.1009),
        ("instructblip_7b_MMVet_gpt4.xlsx", 30.5046),
    ],
)
def test_recorded_grades_give_the_published_scores(cli, shared, file, value):
    folder = shared / "data/recorded/mmvet"
    key = folder / "instructblip_7b_MMVet_gpt4.xlsx"
    run = cli("import", folder / file, "--benchmark", "mm-vet", "--data", key, "--json").run
    assert (run["value"], run["counts"]["items"]) == (pytest.approx(value, abs=1e-3), 218)
    assert len(run["groups"]["combination"]) == 16
    assert snellen.load(run["id"]).value == run["value"]
    if file.endswith("3runs.json"):
        table = folder / file.replace("grade-3runs.json", "cap-score-3runs.csv")
        theirs = next(csv.DictReader(table.read_text().splitlines()))
        groups, passes = run["groups"]["capability"], run["judge_passes"]
        ours = {name: group["value"] for name, group in groups.items()} | {"std": passes["spread"]}
        assert ours == pytest.approx({name: float(theirs[name]) for name in ours}, abs=0.11)
        assert passes["values"] == pytest.approx(json.loads(theirs["runs"]), abs=0.051)
