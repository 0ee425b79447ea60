"""Recorded replies to BLINK, MATH-Vision, HallusionBench and MMMU-Pro's `vision` setting."""

import csv
import json

import pytest

import snellen


@pytest.fixture
def recorded(shared):
    return shared / "data/recorded"


@pytest.fixture
def imported(cli):
    return lambda *arguments: snellen.load(cli("import", *arguments, "--json").run["id"])


def rows_by_id(path):
    with path.open(encoding="utf-8") as lines:
        return {row["id"]: row for row in map(json.loads, lines)}


def test_hallusionbench_gives_vlmevalkits_figures_overall_and_by_group(recorded, imported):
    folder = recorded / "hallusionbench"
    run = imported(folder / "vila_8b_HallusionBench.xlsx", "--protocol", "vlmevalkit")
    with (folder / "vila_8b_HallusionBench_score.csv").open() as file:
        theirs = {r.pop("split"): {k: float(v) for k, v in r.items()} for r in csv.DictReader(file)}
    means = {name: sum(figures.values()) / 3 for name, figures in theirs.items()}
    assert run.metrics == pytest.approx(theirs["Overall"] | {"overall": means.pop("Overall")})
    groups = run.to_dict()["groups"]
    ours = {name: it["value"] for name, it in (groups["category"] | groups["subcategory"]).items()}
    assert ours == pytest.approx(means)


def test_mmmu_pro_vision_differs_only_by_guesses_and_one_nested_list(recorded, imported):
    file = recorded / "mmmu_pro/gpt-4o_vision_direct.jsonl"
    run, theirs = imported(file, "--protocol", "official"), rows_by_id(file)
    assert (run.protocol.data.split, round(run.value, 2)) == ("vision", 42.25)
    assert round(sum(row["if_right"] for row in theirs.values()) / 17.3, 2) == 42.43
    differing = [item for item in run.items if item["score"] != theirs[item["id"]]["if_right"]]
    assert [i["id"] for i in differing if "guessed" not in i] == ["validation_Accounting_29"]
    assert sum("guessed" in item for item in run.items) == 47


@pytest.mark.parametrize(
    ("model", "published", "ours", "differing"),
    [
        ("Gemini-Pro", 17.66, 17.70, ["3013"]),
        ("Qwen-VL-Max", 15.59, 15.59, []),
        ("Gemini-Pro-CoT", 14.34, 14.31, ["2825"]),
    ],
)
def test_math_vision_gives_the_authors_verdicts(
    shared, recorded, imported, model, published, ours, differing
):
    pytest.importorskip("math_verify")
    file, data = recorded / f"math_vision/{model}.jsonl", shared / "data/real/math-vision"
    run, theirs = imported(file, "--data", data, "--protocol", "official"), rows_by_id(file)
    assert round(sum(row["correct"] for row in theirs.values()) / 30.4, 2) == published
    assert [i["id"] for i in run.items if i["score"] != theirs[i["id"]]["correct"]] == differing
    assert round(run.value, 2) == ours


@pytest.mark.parametrize(
    ("model", "published", "by_rule", "unread", "differing"),
    [
        ("GPT4o", 60.04, 52.44, 265, 0),
        ("OPUS", 44.05, 19.21, 1195, 0),
        ("llava_v1.5_7b", 37.13, 32.57, 306, 3),
    ],
)
def test_blink_differs_by_the_replies_that_its_authors_gave_to_a_judge(
    recorded, imported, tmp_path, model, published, by_rule, unread, differing
):
    file, key = recorded / f"blink/{model}.jsonl", recorded / "blink/val_answers.json"
    run = imported(file, "--benchmark", "blink", "--data", key, "--protocol", "official")
    theirs = {id_: row["their_reading"] for id_, row in rows_by_id(file).items()}
    read = [item for item in run.items if item["answer"]]
    found = round(run.value, 2), 1901 - len(read)
    found += (sum(f"({item['answer']})" != theirs[item["id"]] for item in read),)
    assert found == (by_rule, unread, differing)

    # With their readings as the replies, the key and the mean of tasks give the published figure.
    readings = {id_: text if len(text or "") == 3 else "" for id_, text in theirs.items()}
    (tmp_path / "readings.json").write_text(json.dumps(readings))
    again = imported("readings.json", "--benchmark", "blink", "--data", key, "--parser", "blink")
    assert round(again.value, 2) == published


def test_blinks_own_folder_of_outputs_needs_no_key(imported, tmp_path):
    def row(idx, answer, reply):
        return {"idx": idx, "answer": answer, "full_prediction": reply, "prediction": "(Z)"}

    tasks = {
        "Counting": [row("val_Counting_1", "(C)", "(C) 2"), row("val_Counting_2", "(A)", "B")],
        "Multi-view Reasoning": [row("val_Multi-view_Reasoning_1", "(B)", "It moves right.")],
    }
    (tmp_path / "MODEL").mkdir()
    for task, rows in tasks.items():
        hidden = [row(rows[0]["idx"].replace("val", "test"), "hidden", "A")]
        (tmp_path / f"MODEL/{task}.json").write_text(json.dumps({"val": rows, "test": hidden}))
    run = imported(tmp_path / "MODEL")
    assert (run.benchmark, run.head.model.label, len(run.items)) == ("blink", "MODEL", 3)
    assert run.value == 75
