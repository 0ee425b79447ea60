"""Names, tags, manifests, corrections, tool steps and hashes, as they were first stored."""

import json
import shutil
from pathlib import Path

import pytest

from snellen.store.experiments import read_manifests
from snellen.store.hashes import KeptHashes
from tests.store.test_format_1 import assert_holds
from tests.support.openai_server import OpenAIServer
from tests.support.sample_additions import HASH, RUNS

FOLDER = Path(__file__).with_name("format-1-additions")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
NAMES = EXPECTED["names"]


@pytest.fixture
def stored(cli, tmp_path, monkeypatch):
    """The command line on a copy of the store. No request may reach the server."""
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    with OpenAIServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield lambda *arguments: cli(*arguments, "--store", "store", "--json")
    assert server.headers == []


def test_it_opens_whole_and_shows_the_same_figures(stored):
    for run, expected in EXPECTED["runs"].items():
        summary, items = stored("show", run), stored("show", run, "--items")
        assert "damaged" not in summary.err
        assert_holds(summary.run, expected["run"], run)
        assert_holds([*map(json.loads, items.out.splitlines())], expected["items"], run)


def test_its_calls_and_tool_steps_are_reused_and_its_corrections_apply(stored):
    for name, command in RUNS.items():
        for run, before in zip(stored(*command).json["runs"], NAMES[name], strict=True):
            assert run["calls"]["made"] == 0, name
            assert run["value"] == pytest.approx(EXPECTED["runs"][before]["run"]["value"])


def test_a_name_a_manifest_and_a_hash_are_found_again(stored):
    run = stored("show", "tuned@receipts@5").run
    assert (run["id"], run["tags"]) == (NAMES["named"][0], {"step": "5"})
    (manifest,) = read_manifests(Path("store"))
    assert [id_ for id_, _ in manifest.roles] == NAMES["named"]
    assert KeptHashes(Path("store"), "train").find(["a.png", "b.png"]) == [HASH, None]
