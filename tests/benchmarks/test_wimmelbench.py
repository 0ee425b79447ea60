import json
import shutil

import pytest
from aiohttp import web

from snellen.benchmarks.builtin.wimmelbench import files as wimmelbench
from snellen.core.hashing import digest
from tests.support.boxes import finder, red_box
from tests.support.loopback import Loopback
from tests.support.openai_server import OpenAIServer

MODELS = ("gemini-1.5-pro-002", "claude-3-5-sonnet-20241022", "gpt-4o-2024-08-06")
FINDER = f"py:{finder.__module__}:finder"


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.fixture
def copy(tmp_path):
    """A repository of two pictures, with one model's results."""
    folder = tmp_path / "repository"
    results = folder / "results" / "m"
    results.mkdir(parents=True)
    (folder / "img").mkdir()
    objects = {}
    for n, name in enumerate(("a.png", "b.png")):
        red_box((100, 100), (10, 20, 50 + n, 60)).save(folder / "img" / name)
        objects[name] = {"kite": {"bbox": [0.1, 0.2, 0.5 + n / 100, 0.6], "description": "Red."}}
    (folder / "annotations.json").write_text(json.dumps(objects))
    (results / "results.json").write_text(json.dumps({"a.png": objects["a.png"]}))
    return folder


@pytest.fixture
def recorded(shared):
    return shared / "data" / "recorded"


def imported(cli, path, *flags):
    return cli("import", path, "--benchmark", "wimmelbench", *flags, "--json")


@pytest.mark.parametrize("model", MODELS)
def test_recorded_results_give_every_expected_figure(cli, recorded, model):
    run = imported(cli, recorded / "wimmelbench" / "results" / model).run
    metrics = run["metrics"]
    ours = {
        "mean_giou_answered_only": metrics["giou_found"],
        "median_giou_answered_only": metrics["giou_found_median"],
        "mean_giou_not_found_as_minus_1": run["value"],
        "not_found_count": 84 * (1 - metrics["found"] / 100),
        "grade_3_pct": run["grounding"]["grades"]["3"]["value"],
        "grade_2_or_3_pct": metrics["grade_2_or_more"],
        "hallucination_pct": metrics["hallucination"],
    }
    rows = json.loads((recorded / "expected.json").read_text())
    expected = [row for row in rows if (row["benchmark"], row["model"]) == ("Wimmelbench", model)]
    assert {row["metric"] for row in expected} == set(ours)
    for row in expected:
        digits = 4 if row["kind"] == "recomputed" else 0 if row["metric"].endswith("pct") else 2
        assert round(ours[row["metric"]], digits) == row["value"], row
    assert (run["complete"], run["model"], run["counts"]["items"]) == (True, model, 134)
    official = cli("score", run["id"], "--protocol", "official", "--json").run
    assert (official["value"], official["metrics"]) == (metrics["giou_found"], metrics)


@pytest.mark.parametrize(
    ("file", "items", "metric", "value"),
    [
        ("results.json", 84, "giou", 0.0248),
        ("grading.json", 84, "grade_2_or_more", 72.619),
        ("results_telescope.json", 50, "hallucination", 12),
    ],
)
@pytest.mark.parametrize("key", ["", "annotations.json"])
def test_one_file_is_imported_with_the_key_from_elsewhere(
    cli, recorded, tmp_path, file, items, metric, value, key
):
    moved = shutil.copytree(recorded / "wimmelbench" / "results" / MODELS[0], tmp_path / "moved")
    run = imported(cli, moved / file, "--data", recorded / "wimmelbench" / key).run
    assert (run["counts"]["answered"], run["complete"]) == (items, True)
    assert run["metrics"][metric] == pytest.approx(value, abs=1e-4)


def test_imported_models_compare_whoever_graded_their_descriptions(cli, recorded):
    a, b = (imported(cli, recorded / "wimmelbench" / "results" / m).run for m in MODELS[:2])
    (pair,) = cli("compare", a["id"], b["id"], "--json").json["pairs"]
    assert (pair["items"], pair["difference"]) == (84, pytest.approx(0.6381, abs=1e-4))


def test_an_object_without_a_result_is_pending(cli, copy):
    outcome = imported(cli, copy / "results" / "m")
    assert (outcome.status, outcome.run["value"], outcome.run["counts"]["pending"]) == (3, 1, 1)


def test_official_puts_the_instructions_in_the_system_message(cli, copy):
    with OpenAIServer(lambda body: "absent") as server:
        model = f"openai:gemini-2,base_url={server.url}"
        run = cli("run", "wimmelbench", "--data", copy, "--protocol", "official", "-m", model)
    assert run.status == 0
    system, user = server.requests[0]["messages"]
    assert '"box_2d": [ymin, xmin, ymax, xmax]' in system["content"]
    assert user["content"][1]["text"] in ("Find the kite", "Find the telescope")
    assert len(server.requests) == 4


class Files(Loopback):
    def routes(self):
        return [web.static("/", self.respond)]


def test_the_pinned_files_are_downloaded_once_and_checked(cli, copy, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    objects = wimmelbench.read_objects(copy / "annotations.json", wimmelbench.Boxed)
    with Files(copy) as server:
        monkeypatch.setattr(wimmelbench, "FILES", server.url)
        assert "git clone" in cli("run", "wimmelbench", "-m", FINDER).err
        assert not server.headers
        monkeypatch.delenv("HF_HUB_OFFLINE")
        assert "not that of the commit" in cli("run", "wimmelbench", "-m", FINDER).err
        monkeypatch.setattr(wimmelbench, "ANNOTATIONS_DIGEST", digest(objects))
        first = cli("run", "wimmelbench", "-m", FINDER, "--json").run
    assert (first["value"], first["metrics"]["hallucination"]) == (pytest.approx(1), 100)
    assert cli("run", "wimmelbench", "-m", FINDER, "--json").run["value"] == first["value"]


def test_the_pinned_digest_is_that_of_the_published_annotations(recorded):
    dataset = wimmelbench.load_copy(recorded / "wimmelbench")
    assert (dataset.revision, len(dataset.cases), dataset.problems) == ("cee0e04566", 134, ())
