"""`format-1/store` was written by version 0.1.0. Every later release must pass these."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.sample_store import REFLECT, RUNS, SHIFT, Server

FOLDER = Path(__file__).with_name("format-1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
NAMES = EXPECTED["names"]


@pytest.fixture
def stored(cli, tmp_path, monkeypatch):
    """The command line on a copy of the store. No request may reach the server."""
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    with Server() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield lambda *arguments: cli(*arguments, "--store", "store", "--json")
    assert server.headers == []


def assert_holds(found, expected, where=""):
    """A later release may add keys."""
    if isinstance(expected, dict):
        for key, part in expected.items():
            assert_holds(found[key], part, f"{where}.{key}")
    elif isinstance(expected, list):
        for at, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{where}[{at}]")
    else:
        assert found == pytest.approx(expected), where


def test_it_opens_whole_and_shows_the_same_figures(stored):
    assert {path.stem for path in FOLDER.glob("store/runs/*")} == EXPECTED["runs"].keys()
    for run, expected in EXPECTED["runs"].items():
        summary, items = stored("show", run), stored("show", run, "--items")
        assert "damaged" not in summary.err
        assert_holds(summary.run, expected["run"], run)
        assert_holds([*map(json.loads, items.out.splitlines())], expected["items"], run)
    assert_holds(stored("check-judge", NAMES["judged"]).json, EXPECTED["check-judge"])


def test_its_calls_verdicts_and_edits_are_reused(stored):
    for name, command in RUNS.items():
        outcome = stored(*command)
        assert (outcome.status, outcome.run["calls"]["made"]) == (0, 0), name
        assert outcome.run["value"] == pytest.approx(EXPECTED["runs"][NAMES[name]]["run"]["value"])
        assert "damaged" not in outcome.err
    assert stored(*SHIFT, "--limit", 1).status == 0
    assert stored("reflect", NAMES["choices"], *REFLECT).json["calls"] == {"made": 0, "reused": 6}


@pytest.mark.parametrize(
    ("kind", "command"),
    [
        ("runs", ("show", NAMES["choices"])),
        ("calls", RUNS["choices"]),
        ("batches", (*RUNS["batched"], "--fresh")),
        ("labels", ("check-judge", NAMES["judged"])),
        ("reflections", ("show", NAMES["choices"], "--items")),
    ],
)
def test_a_newer_format_of_any_kind_of_file_is_refused_by_name(stored, tmp_path, kind, command):
    newer = {}
    for path in (tmp_path / "store" / kind).rglob("*.jsonl"):
        assert all(line.startswith('{"format":1,') for line in path.read_text().splitlines())
        newer[path] = path.read_text().replace('{"format":1,"crc"', '{"format":99,"sha"')
        path.write_text(newer[path])
    outcome = stored(*command)
    assert outcome.status == 2
    assert outcome.err.splitlines()[-1].startswith(f"error: store/{kind}/")
    assert "is in store format 99" in outcome.err
    assert all(path.read_text() == text for path, text in newer.items())
