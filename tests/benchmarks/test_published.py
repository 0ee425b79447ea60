import base64
import json
import random
import shutil

import datasets
import pytest

import snellen
from snellen.benchmarks.benchmark import Wanted
from snellen.benchmarks.catalogue import benchmark_names, find_benchmark
from snellen.benchmarks.published import Published
from snellen.core.errors import InputError
from snellen.datasets.formats.tables import read_rows
from snellen.planning.plan import fingerprint
from tests.support.examples import all_examples
from tests.support.hub_copies import COLOUR, ROWS, png, write_copy, write_csv, write_parquet

BASE64 = base64.b64encode(png("red")).decode()


def load(name, data, **wanted):
    benchmark = find_benchmark(name)
    return benchmark.load(Wanted(**{"split": benchmark.splits[0], "data": data, **wanted}))


def results(name, path):
    benchmark = find_benchmark(name)
    return benchmark.read_results(read_rows(path), Wanted(split=benchmark.splits[0]))


def tsv(folder, rows):
    write_csv(rows, folder / "set.tsv", "\t")
    return folder / "set.tsv"


def test_every_copy_is_of_a_registered_and_cited_benchmark():
    assert set(ROWS) <= set(benchmark_names())
    assert all(find_benchmark(name).name == name and find_benchmark(name).citation for name in ROWS)


@pytest.mark.parametrize("name", ROWS)
def test_datasets_loads_the_same_items_by_the_hubs_name(name, copies, tmp_path, monkeypatch):
    # `datasets` takes an id for a folder where there is one. The last id tests the fallback.
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.chdir(tmp_path)
    benchmark = find_benchmark(name)
    shutil.move(
        write_copy(name, tmp_path / "new", card=True), benchmark.load.mapping.source.ids[-1]
    )
    dataset = benchmark.fetch()
    assert dataset.problems == ()
    assert dataset.revision
    assert fingerprint(dataset.cases) == fingerprint(load(name, copies / name).cases)


@pytest.mark.parametrize("name", ROWS)
def test_every_split_loads_and_hidden_answers_give_no_gold(name, copies):
    benchmark = find_benchmark(name)
    assert isinstance(benchmark.load, Published)
    elsewhere = {example.split for example in all_examples() if example.benchmark == name}
    for split in set(benchmark.splits) - elsewhere:
        dataset = load(name, copies / name, split=split)
        assert dataset.problems == ()
        assert {bool(case.gold) for case in dataset.cases} == {
            benchmark.load.mapping.splits[split].answers
        }


@pytest.mark.parametrize("name", ROWS)
def test_another_schema_is_refused_with_the_columns_wanted_and_found(name, tmp_path):
    write_parquet([{"text": "Why?", "label": 1}], tmp_path / "other.parquet")
    with pytest.raises(InputError, match=r"(?i)wanted: .*(question|query).*found: text, label\."):
        load(name, tmp_path / "other.parquet")


def test_faulty_rows_draw_a_warning_and_stay_in(tmp_path):
    first = ROWS["mmt-bench"]()["default", "val"][0]
    faults = [{"C": "red"}, {"A": ""}, {"answer": "H"}, {"answer": None}]
    rows = [first | fault | {"index": number} for number, fault in enumerate(faults)]
    write_parquet(rows, tmp_path / "val.parquet")
    dataset = load("mmt-bench", tmp_path)
    assert len(dataset.cases) == 4
    assert [(problem.where[-1], problem.fatal) for problem in dataset.problems] == [
        (row, False) for row in "1234"
    ]


@pytest.mark.parametrize(
    ("name", "groups"),
    [
        ("mmmu", {"discipline": "Business", "subject": "Accounting", "form": "multiple-choice"}),
        ("mmbench", {"l2-category": "coarse_perception", "category": "attribute_recognition"}),
        ("seed-bench", {"dimension": "Instance Attributes"}),
        ("seed-bench-video", {"dimension": "Action Recognition"}),
        ("scienceqa", {"subject": "natural science", "grades": "1-6", "context": "text image"}),
        ("mathvista", {"task": "figure question answering", "skill": "algebra logic"}),
        ("chartqa", {"type": "human"}),
    ],
)
def test_items_have_the_official_groups(name, groups, copies):
    found = load(name, copies / name).cases[0].item.groups
    assert {column: " ".join(found[column]) for column in groups} == groups


def test_mmmu_has_open_answers_alternatives_and_an_option_none(copies):
    cases = [c for c in load("mmmu", copies / "mmmu").cases if "Art_Theory" in c.item.id]
    assert [case.gold for case in cases] == [("B",), ("B",), ("24/7", "3.429"), ("C",)]
    assert cases[0].item.options[-1] == "None"
    assert cases[3].kind == "text"


def test_image_only_scienceqa_is_part_of_the_whole_under_the_same_ids(copies):
    ids = {
        name: [case.item.id for case in load(name, copies / name).cases]
        for name in ("scienceqa", "scienceqa-img")
    }
    assert ids == {"scienceqa": ["1", "text-1", "2"], "scienceqa-img": ["1", "2"]}


def test_questions_on_one_scene_of_cv_bench_are_one_cluster(copies):
    clusters = [case.item.cluster for case in load("cv-bench", copies / "cv-bench").cases]
    assert [clusters.count(cluster) for cluster in clusters] == [1, 1, 1, 2, 2]


def test_examples_come_from_their_own_split_and_never_from_the_scored_file(plan, copies):
    made = plan("scienceqa", shots=2)
    assert {case.item.question for case in made.examples} == {"Which colour has blood?"}
    assert len(made.cases) == 3
    with pytest.raises(InputError, match='no row of the split "train"'):
        plan("scienceqa", shots=1, data=copies / "scienceqa/data/test-00000-of-00001.parquet")


def test_gpqa_is_shuffled_by_the_seed_and_the_item_alone(copies, tmp_path):
    def golds(data=copies / "gpqa", **wanted):
        cases = load("gpqa", data, **wanted).cases
        assert {case.item.options["ABCD".index(case.gold[0])] for case in cases} == {"[Ar] 4s"}
        return [case.gold[0] for case in cases]

    write_csv(ROWS["gpqa"]()["gpqa_main", "train"][3:], tmp_path / "some.csv")
    assert len(set(golds())) > 1
    assert golds(seed=1) != golds()
    assert golds(tmp_path / "some.csv") == golds()[3:]

    generator, orders = random.Random(0), [[1, 2, 3, "right"] for _ in range(8)]
    for order in orders:
        generator.shuffle(order)
    assert golds(protocol="official") == ["ABCD"[order.index("right")] for order in orders]


def test_vlmevalkits_mmbench_has_images_by_reference_and_rotations(tmp_path):
    row = {"question": COLOUR, "hint": "", "A": "None", "B": "red", "C": "", "answer": "B"}
    rows = [row | {"index": 5, "image": BASE64}, row | {"index": 1_000_005, "image": "5"}]
    items = [case.item for case in load("mmbench", tsv(tmp_path, rows)).cases]
    assert [(item.unit, item.options) for item in items] == [("5", ("None", "red"))] * 2
    assert items[1].images[0].read() == png("red")


def test_vlmevalkits_mmmu_holds_two_splits(tmp_path):
    row = {"question": "<image 1>?", "A": "1", "B": "2", "answer": "B", "image": f"['{BASE64}']"}
    rows = [row | {"id": f"{split}_Art_1", "split": split} for split in ("dev", "validation")]
    for split in ("dev", "validation"):
        cases = load("mmmu", tsv(tmp_path, rows), split=split).cases
        assert [case.item.id for case in cases] == [f"{split}_Art_1"]


def test_the_authors_own_layouts_load(tmp_path):
    (tmp_path / "SEED-Bench-image").mkdir()
    (tmp_path / "SEED-Bench-image/11_1").write_bytes(png("red"))
    rows = [row | {"image": None} for row in ROWS["seed-bench"]()["default", "test"][::2]]
    document = {"question_type": {"Instance Attributes": 3}, "questions": rows}
    (tmp_path / "SEED-Bench.json").write_text(json.dumps(document))
    (seed,) = load("seed-bench", tmp_path).cases
    assert seed.item.images[0].read() == png("red")

    pair = {"question": "Sharper?", "img_path": "SEED-Bench-image/11_1", "candidates": ["Y", "N"]}
    (tmp_path / "pairs.jsonl").write_text(json.dumps(pair | {"correct_choice": "B"}))
    (joined,) = load("q-bench2", tmp_path / "pairs.jsonl").cases
    assert (len(joined.item.images), joined.item.options, joined.gold) == (1, ("Y", "N"), ("B",))


LETTERED = {"question": COLOUR, "A": "blue", "B": "red", "answer": "B"}


@pytest.mark.parametrize(
    ("name", "position", "row"),
    [
        ("chartqa", 0, {"index": 1, "question": "?", "answer": "41.5", "split": "test_human"}),
        (
            "cv-bench",
            0,
            LETTERED
            | {"index": 0, "split": "2D", "category": "Count", "source": "ADE20K"}
            | {"source_filename": "scene0.jpg"},
        ),
        (
            "mme",
            1,
            {"index": 9, "category": "color", "image_path": "color/images/0001.png"}
            | {"question": "Is the disc blue?  Please answer yes or no.", "answer": "No"},
        ),
        ("realworldqa", 0, LETTERED | {"index": 0}),
        ("seed-bench", 0, LETTERED | {"index": 11, "category": "Instance Attributes"}),
        (
            "scienceqa",
            2,
            LETTERED | {"index": 2, "grade": "grade12", "subject": "natural science"},
        ),
    ],
)
def test_a_row_of_vlmevalkits_results_pairs_up_with_a_run(name, position, row, copies, tmp_path):
    def pairing(case):
        return case.item.id, case.item.groups, case.item.unit, case.item.cluster, case.gold

    imported = results(name, tsv(tmp_path, [row]))
    assert imported.problems == ()
    assert pairing(imported.cases[0]) == pairing(load(name, copies / name).cases[position])


def test_a_result_row_needs_no_image_and_regains_an_option_that_pandas_lost(tmp_path):
    row = LETTERED | {"index": 1, "question": "<image 1>?", "image_path": "gone.jpg", "answer": "C"}
    dataset = results("mmt-bench", tsv(tmp_path, [row]))
    assert (dataset.cases[0].item.images, dataset.cases[0].item.options) == (
        (),
        ("blue", "red", ""),
    )
    assert [problem.what for problem in dataset.problems] == ['the answer "C" is not one of A-B']


def test_a_question_of_pope_counts_once_in_each_of_its_categories(tmp_path):
    row = {"index": 3, "question": "A cat?", "answer": "No", "category": "random,popular"}
    cases = results("pope", tsv(tmp_path, [row])).cases
    assert [case.item.groups["category"] for case in cases] == [("random",), ("popular",)]


def test_any_tsv_runs_under_the_peers_protocols(tmp_path):
    path = tsv(tmp_path, [LETTERED | {"index": 1, "image": BASE64}])
    prompts = []

    def model(prompt, images):
        prompts.append(prompt)
        return "A round thing that is red"

    runs = [
        snellen.run(path, model, protocol=protocol, store=tmp_path / "runs", quiet=True)
        for protocol in ("vlmevalkit", "lmms-eval")
    ]
    assert [run.items[0]["answer"] for run in runs] == [None, "A"]
    assert prompts[0].startswith(f"Question: {COLOUR}\nOptions:\nA. blue\nB. red\nPlease select")
