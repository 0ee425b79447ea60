"""Real outputs of other tools give the scores that are known for them."""

import json
from functools import cache

import pytest
from msgspec.structs import replace

from snellen.core.options import Execution, Options
from snellen.datasets.formats.tables import read_rows
from snellen.interchange.importing import import_run
from snellen.running.rescore import reassessed, rescore
from snellen.scoring.assess import Assessor

KEY, KEY_2023 = "mmmu/answer_dict_val.json", "mmmu/answer_dict_val.bf380a2.json"
MME, TEXTVQA = "mme/vila_8b_MME.xlsx", "textvqa/vila_8b_TextVQA_VAL.xlsx"
SEED_1, SEED_2 = (f"seed_bench/SEED-Bench-{n}/GPT-4V.json" for n in (1, 2))
SEED_LLAVA = "seed_bench/llava-v1.5-13b.jsonl"
PRO = "mmmu_pro/gpt-4o_standard(10 options)_{}.jsonl"
CV_BENCH = "cv_bench/gpt-4.1-2025-04-14_CV-Bench-{}.xlsx"
REALWORLDQA = "realworldqa/vila_13b_RealWorldQA.xlsx"

# By folder: the benchmark, and the protocol that scores as the file's makers did.
IMPORTED_AS = {
    "mmmu": ("mmmu", "official"),
    "mmmu_pro": ("mmmu-pro", "official"),
    "seed_bench": ("seed-bench", "lmms-eval"),
    "scienceqa": ("scienceqa-img", "lmms-eval"),
    "lmms_eval": ("scienceqa-img", "lmms-eval"),
    "mmstar": ("mmstar", "vlmevalkit"),
    "mme": ("mme", "official"),
    "textvqa": ("textvqa", "official"),
    "mmbench": ("mmbench", "vlmevalkit"),
    "pope": ("pope", "vlmevalkit"),
    "chartqa": ("chartqa", "official"),
    "cv_bench": ("cv-bench", "standard"),
    "mmt_bench": ("mmt-bench", "vlmevalkit"),
    "realworldqa": ("realworldqa", "vlmevalkit"),
}
BENCHMARKS = {"CCBench": "ccbench", "ScienceQA test": "scienceqa"}
KEYS = {
    "mme/llava-v1.5-13b.jsonl": MME,
    "textvqa/llava-v1.5-13b.jsonl": TEXTVQA,
    SEED_LLAVA: SEED_1,
}
OF_2024 = {"parser": "vlmevalkit-2024"}
# By a figure's name: what it takes beyond that protocol, and which of our metrics it is.
FIGURES = {
    "accuracy_pct_from_parsed_answers": {"data": KEY},
    "accuracy_pct_from_parsed_answers_2023_key": {"data": KEY_2023},
    "accuracy_pct_vlmevalkit_2024_rules": OF_2024,
    "accuracy_pct_recorded_hits": OF_2024,
    "accuracy_pct_leading_letter": {"parser": "leading-letter"},
    "perception": {"metric": "perception"},
    "cognition": {"metric": "cognition"},
    "perception_recorded_extraction": {"metric": "perception", "protocol": "vlmevalkit"},
    "cognition_recorded_extraction": {"metric": "cognition", "protocol": "vlmevalkit"},
    "vqa_accuracy_pct_vlmevalkit_normaliser": {"protocol": "vlmevalkit"},
    "circular_accuracy_pct": {"metric": "circular", **OF_2024},
    "circular_accuracy_pct_leading_letter": {"metric": "circular", "parser": "leading-letter"},
    "first_rotation_accuracy_pct": {"metric": "vanilla", **OF_2024},
    "f1_pct": {"metric": "f1"},
    "relaxed_accuracy_pct_lists_as_alternatives": {"protocol": "vlmevalkit"},
}
# Where ours differs, and a test below shows why.
DIFFERENT = {
    (SEED_2, 67.8682): 67.9157,
    (SEED_LLAVA, 61.6): 62.8016,
    (PRO.format("cot"), 54.0): 55.0289,
    (PRO.format("direct"), 7): 6,
    (REALWORLDQA, 53.4641): 53.5948,
}


@pytest.fixture(scope="module")
def recorded(shared):
    return shared / "data" / "recorded"


@pytest.fixture(scope="module")
def run_of(recorded, tmp_path_factory):
    """Each file is imported once, and then scored in whatever other way is wanted."""
    store = tmp_path_factory.mktemp("store")

    @cache
    def imported(file, benchmark, data, protocol):
        key = data and recorded / data
        return import_run(recorded / file, benchmark, store, data=key, protocol=protocol)

    @cache
    def scored(file, benchmark, data, protocol, parser):
        usual = IMPORTED_AS[file.partition("/")[0]]
        run = imported(file, benchmark or usual[0], data or KEYS.get(file), usual[1])
        options = Options(protocol=protocol, parser=parser)
        return rescore(run, options, Execution(store=store)) if protocol or parser else run

    def run_of(file, benchmark=None, data=None, protocol=None, parser=None):
        return scored(file, benchmark, data, protocol, parser)

    return run_of


def without_guesses(run):
    items = run.items
    return 100 * sum(item["score"] for item in items if not item.get("guessed")) / len(items)


@cache
def over_seeds(run):
    unguessed = reassessed(run.results, replace(run.protocol, guess="never"))
    assessors = (Assessor(replace(run.protocol, guess_seed=seed)) for seed in range(200))
    return [sum(r.score() for r in each.with_guesses(unguessed)) / 9 for each in assessors]


DERIVED = {
    "accuracy_pct_official_parser_guesses_wrong": without_guesses,
    # None of the guesses that the files record is right.
    "accuracy_pct_recorded_flags": without_guesses,
    "random_guess_count": lambda run: sum("guessed" in item for item in run.items),
    "accuracy_pct_min_over_seeds_0_199": lambda run: min(over_seeds(run)),
    "accuracy_pct_max_over_seeds_0_199": lambda run: max(over_seeds(run)),
}


def ours(figure, run_of):
    name, file = figure["metric"], figure["file"].partition("/*")[0]
    how = dict(FIGURES.get(name, OF_2024 if file.startswith(("mmt", "realworld")) else {}))
    metric = how.pop("metric", "accuracy")
    run = run_of(file, BENCHMARKS.get(figure["benchmark"]), **how)
    assert run.complete
    if name == "subtask_score":
        return run.value
    return DERIVED[name](run) if name in DERIVED else run.metrics[metric]


@pytest.mark.parametrize("folder", IMPORTED_AS)
def test_every_known_figure_is_reproduced(folder, recorded, run_of):
    listed = json.loads((recorded / "expected.json").read_text())
    figures = [figure for figure in listed if str(figure["file"]).startswith(f"{folder}/")]
    assert figures
    for figure in figures:
        wanted = DIFFERENT.get((figure["file"], figure["value"]), figure["value"])
        # A published figure is rounded.
        places = len(str(wanted).partition(".")[2]) if figure["kind"] == "published" else 4
        assert ours(figure, run_of) == pytest.approx(wanted, abs=0.51 * 10**-places), figure


def test_seed_bench_2_differs_by_the_keys_that_have_a_stray_space(recorded, run_of):
    rows = read_rows(recorded / SEED_2).rows
    spaced = [row for row in rows if len(row.text("gt_answer")) > 1]
    right = sum(row.text("prediction") == row.text("gt_answer").strip() for row in spaced)
    assert (len(spaced), right) == (19, 11)
    assert run_of(SEED_2).value - 100 * right / len(rows) == pytest.approx(67.8682, abs=1e-4)


def test_llava_on_seed_bench_is_scored_on_the_rows_that_have_a_key(run_of):
    run = run_of(SEED_LLAVA)
    assert run.counts["items"] == 17_990
    assert "1,252 replies left out" in run.to_dict()["warnings"][0]


@pytest.mark.parametrize("setting", ["cot", "direct"])
def test_mmmu_pro_agrees_with_each_recorded_verdict(setting, recorded, run_of):
    rows = read_rows(recorded / PRO.format(setting)).rows
    verdicts = {row.text("id"): row.text("if_right").lower() == "true" for row in rows}
    items = run_of(PRO.format(setting)).items
    assert {i["id"]: i["score"] == 1 and "guessed" not in i for i in items} == verdicts


def test_mmmu_pro_guesses_once_less_since_a_nested_list_of_options_is_unpacked(recorded, run_of):
    file = PRO.format("direct")
    pairs = zip(read_rows(recorded / file).rows, run_of(file).items, strict=True)
    ((row, item),) = [
        (row, item)
        for row, item in pairs
        if "guessed" not in item and item["answer"] != row.text("pred_indexs")
    ]
    # The official script sees one option, so it can't read "C" and has to guess.
    assert row.text("options").startswith("[[")
    assert (len(item["options"]), item["reply"], item["answer"], item["score"]) == (3, "C", "C", 0)


def test_realworldqa_differs_by_one_key_that_is_an_option_s_text(recorded, run_of):
    rows = read_rows(recorded / REALWORLDQA).rows
    pairs = zip(rows, run_of(REALWORLDQA, **OF_2024).items, strict=True)
    assert [(i["id"], i["score"]) for row, i in pairs if i["gold"] != [row.text("answer")]] == [
        ("731", 1.0)
    ]
    assert run_of(REALWORLDQA, **OF_2024).value - 100 / 765 == pytest.approx(53.4641, abs=1e-4)


@pytest.mark.parametrize(("part", "judged", "right"), [("2D", 3, 0), ("3D", 46, 39)])
def test_cv_bench_differs_from_the_rules_only_where_vlmevalkit_asks_its_judge(
    part, judged, right, recorded, run_of
):
    file = CV_BENCH.format(part)
    run = run_of(file)
    pairs = list(zip(run.items, run_of(file, **OF_2024).items, strict=True))
    assert all(ours["answer"] == rule["answer"] for ours, rule in pairs if rule["answer"])
    left = [ours["score"] for ours, rule in pairs if not rule["answer"]]
    assert (len(left), sum(left)) == (judged, right)
    assert run_of(file, **OF_2024).value == pytest.approx(run.value - 100 * right / len(pairs))
    (theirs,) = read_rows(recorded / file.replace(".xlsx", "_acc.csv")).rows
    groups = run.groups["source" if part == "2D" else "task"]
    assert len(groups) == 2
    for name, group in groups.items():
        assert group["value"] == pytest.approx(100 * float(theirs.text(name)))


def test_mmt_bench_agrees_in_each_recorded_subtask(recorded, run_of):
    theirs = read_rows(recorded / "mmt_bench/vila_13b_MMT-Bench_VAL_acc.csv").rows[0]
    groups = run_of("mmt_bench/vila_13b_MMT-Bench_VAL.xlsx", **OF_2024).groups["category"]
    assert len(groups) == 162
    for name, group in groups.items():
        assert group["value"] == pytest.approx(100 * float(theirs.text(name))), name


def test_vlmevalkit_s_rule_for_mme_reads_each_reply_as_it_recorded(recorded, run_of):
    rows = read_rows(recorded / "mme/vila_8b_MME_auxmatch.xlsx").rows
    peer = [item["answer"] for item in run_of(MME, protocol="vlmevalkit").items]
    assert [answer or "unknown" for answer in peer] == [r.text("extracted").lower() for r in rows]
    # The official rule reads three of the eight replies that this one can't, and the rest alike.
    pairs = list(zip((item["answer"] for item in run_of(MME).items), peer, strict=True))
    assert peer.count(None) == 8
    assert [theirs for official, theirs in pairs if official != theirs] == [None] * 3


def test_three_layouts_of_mme_have_one_protocol(run_of):
    runs = [run_of(file) for file in ("mme/LaVIN", MME, "mme/llava-v1.5-13b.jsonl")]
    assert len({run.protocol.id for run in runs}) == 1
    assert [run.model for run in runs] == ["LaVIN", "vila_8b", "llava-v1.5-13b"]


def test_three_layouts_of_scienceqa_give_the_same_items_the_same_ids(run_of):
    files = (
        "scienceqa/vila_8b_ScienceQA_TEST.xlsx",
        "scienceqa/llava-v1.5-13b_output.jsonl",
        "lmms_eval/20260218_234435_samples_scienceqa_img.jsonl",
    )
    first, *others = (
        {i["id"]: (i["gold"], len(i["options"])) for i in run_of(f).items} for f in files
    )
    assert others == [first, first]


@pytest.mark.parametrize(("model", "score"), [("qwen_vl", 35.8889), ("llava1.5_13b", 36.4444)])
def test_the_older_key_overrides_the_answers_in_mmmu_s_raw_outputs(run_of, model, score):
    run = run_of(f"mmmu/example_outputs/{model}", data=KEY_2023)
    assert run.value == pytest.approx(score, abs=1e-4)
