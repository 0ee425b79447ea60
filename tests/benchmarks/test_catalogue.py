"""The list of benchmarks, other tools' names, suites, and the checks on published data."""

from collections import Counter

import pytest

import snellen
from snellen.benchmarks.catalogue import benchmark_names, find_benchmark
from snellen.benchmarks.names import find_by_any_name, plain_name
from snellen.benchmarks.suites import built_in_suites
from tests.benchmarks.list_page import PAGE, page
from tests.support.hub_copies import ROWS, write_parquet

MODEL = "py:tests.pins.compute:answers_b"


def test_the_docs_list_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run `make reference`"


def test_each_benchmark_says_what_it_was_tested_on():
    stated = {name: find_benchmark(name).tested_on for name in benchmark_names()}
    allowed = [("schema",), ("items",), ("replies",), ("items", "replies")]
    assert [name for name, tested_on in stated.items() if tested_on not in allowed] == []
    assert (stated["mmbench"], stated["mmbench-cn"]) == (("replies",), ("schema",))


@pytest.mark.parametrize("arguments", [["benchmarks"], ["benchmarks", "mmbench"], ["suites"]])
def test_the_list_fits_100_columns(cli, arguments):
    lines = cli("list", *arguments).out.splitlines()
    assert len(lines) > 5
    assert max(map(len, lines)) <= 100


def test_the_list_is_searched_by_name_title_alias_and_suite(cli):
    def found(words):
        return {
            row["name"] for row in cli("list", "benchmarks", words, "--json").json["benchmarks"]
        }

    assert "mmbench" in found("MMBench_DEV_EN")
    assert found("Scanned READING") == {"docvqa"}
    assert {"mmstar", "ocrbench"} <= found("open-vlm")
    assert "none" in cli("list", "benchmarks", "zzzz").out
    assert "mmmu_val" in cli("list", "benchmarks", "College exam").out


@pytest.mark.parametrize(
    ("alias", "name"),
    [
        ("MMBench_DEV_EN", "mmbench"),
        ("mmbench_cn_dev", "mmbench-cn"),
        ("MMVet", "mm-vet"),
        ("ScienceQA_TEST", "scienceqa-img"),
        ("mm_star", "mmstar"),
    ],
)
def test_a_peers_name_is_accepted(alias, name):
    assert find_by_any_name(alias).name == name


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("MMBench_TEST_EN", "mmbench --split test"),
        ("CV-Bench-3D", "cv-bench --where type=3D"),
        ("MMBench_DEV_ENG", "mmbench"),
        ("open-vml", "open-vlm"),
    ],
)
def test_a_name_of_a_part_or_a_misspelt_one_gets_the_right_suggestion(cli, given, meant):
    outcome = cli("run", given, "-m", MODEL)
    assert (outcome.status, f'Did you mean "{meant}"?' in outcome.err) == (2, True)


def test_no_alias_stands_for_two_benchmarks_or_names_a_split_that_is_not_there():
    benchmarks = list(map(find_benchmark, benchmark_names()))
    owners = Counter(n for b in benchmarks for n in set(map(plain_name, [b.name, *b.aliases])))
    assert [name for name, times in owners.items() if times > 1] == []
    for benchmark in benchmarks:
        for flags in map(str.split, benchmark.aliases.values()):
            assert "--split" not in flags or flags[flags.index("--split") + 1] in benchmark.splits


def test_two_names_of_one_benchmark_make_one_run(cli, copies):
    names = ("MMBench_DEV_EN", "mmbench_en_dev")
    run = cli("run", *names, "-m", MODEL, "--data", copies / "mmbench", "--json").run
    assert run["benchmark"] == "mmbench"


def test_a_suite_names_metrics_that_its_members_have():
    columns = (column for suite in built_in_suites().values() for column in suite.columns)
    members = {member for suite in built_in_suites().values() for member in suite.members}
    assert members <= set(benchmark_names())
    for column in (column for column in columns if column.metric):
        metrics = find_benchmark(column.benchmark).all_protocols["standard"].metrics
        assert column.metric in [metric.name for metric in metrics], column


def test_open_vlm_counts_ocrbench_over_ten_and_names_what_is_missing(cli, copies, tmp_path):
    for name in built_in_suites()["open-vlm"].members:
        if name in ROWS:
            (tmp_path / name).symlink_to(copies / name)
        else:
            (tmp_path / name).mkdir()
    result = snellen.evaluate("open-vlm", lambda *_: "B. CENTRE", data=tmp_path, quiet=True)
    values = {run.benchmark: run.value for run in result.runs if run.value is not None}
    assert values["ocrbench"] > 100
    values["ocrbench"] /= 10
    average = result.to_dict()["suites"][0]["averages"]["Avg."]
    assert average["value"] == pytest.approx(sum(values.values()) / 5)
    assert average["missing"] == ["mmbench-v1.1", "hallusionbench", "mm-vet"]


def test_another_count_than_the_published_one_draws_a_warning(cli, tmp_path):
    row = ROWS["mantis-eval"]()["default", "test"][0]
    for size, warned in ((216, True), (217, False)):
        write_parquet([row | {"id": str(n)} for n in range(size)], tmp_path / "test.parquet")
        for command in (["check"], ["run", "-m", MODEL, "--limit", 2]):
            outcome = cli(*command, "mantis-eval", "--data", "test.parquet")
            assert outcome.status == 0
            assert ("is published with 217" in outcome.out + outcome.err) == warned


def test_a_gold_answer_that_cannot_score_draws_a_warning(cli, tmp_path):
    first = ROWS["mmt-bench"]()["default", "val"][0]
    rows = [first | {"index": 1}, first | {"index": 2, "answer": "option 2"}]
    write_parquet(rows, tmp_path / "val.parquet")
    for command in (["check"], ["run", "-m", MODEL]):
        outcome = cli(*command, "mmt-bench", "--data", "val.parquet")
        assert 'full marks on 1 of 2 items, such as 2 ("option 2")' in outcome.out + outcome.err


def test_people_who_disagree_draw_no_warning(plan, tmp_path):
    row = ROWS["textvqa"]()["default", "validation"][0]
    write_parquet([row | {"answers": list("0123456789")}], tmp_path / "validation.parquet")
    assert "full marks" not in str(plan("textvqa", data=tmp_path).warnings)


def test_real_gold_answers_draw_no_warning(shared):
    found = snellen.check("chartqa", data=shared / "data/real/chartqa/test.jsonl").to_dict()
    assert (found["items"], "full marks" in str(found["warnings"])) == (200, False)
