"""A split that is one file, on a local stand-in for the Hub or for a web server."""

import json

import pytest
from huggingface_hub import constants

import snellen
from tests.benchmarks.examples import visulogic
from tests.support.hub_stand_in import stand_in_hub

ROWS = b"index\tquestion\tA\tB\tanswer\n1\tWhich?\tred\tblue\tB\n"


@pytest.fixture
def hub(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "0")
    with stand_in_hub(monkeypatch, tmp_path / "home") as hub:
        yield hub


def value_of(benchmark, tmp_path):
    return snellen.run(benchmark, lambda *_: "B", store=tmp_path / "store", quiet=True).value


def test_a_url_is_downloaded_once_and_a_failure_names_the_way_out(hub, tmp_path):
    mapping = tmp_path / "quiz.toml"
    url = f"{hub.url}/some/quiz/resolve/main/dev.tsv"
    mapping.write_text(f'published = true\ncolumns.options = "A"\nsplits.dev.file = "{url}"\n')
    with pytest.raises(snellen.InputError, match=r"dev\.tsv couldn't be downloaded.*404.*--data"):
        value_of(mapping, tmp_path)
    hub.repos["some/quiz"] = {"dev.tsv": ROWS}
    assert value_of(mapping, tmp_path) == 100
    hub.asked.clear()
    assert (value_of(mapping, tmp_path), hub.asked) == (100, [])


def test_a_file_of_a_repository_gets_its_pictures_from_the_archive(hub, tmp_path, monkeypatch):
    visulogic.pictures(tmp_path / "images.zip")
    hub.repos["VisuLogic/VisuLogic"] = {
        "data.jsonl": "\n".join(map(json.dumps, visulogic.ROWS)).encode(),
        "images.zip": (tmp_path / "images.zip").read_bytes(),
    }
    assert value_of("visulogic", tmp_path) == 100
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    hub.asked.clear()
    assert (value_of("visulogic", tmp_path), hub.asked) == (100, [])
