"""A small store with what format 1 gained after version 0.1.0, and the commands that fill it.

`python -m tests.support.sample_additions FOLDER` makes one. The one in `tests/store` is never
made again.
"""

import base64
import json
import os
import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from snellen.cli.main import main
from snellen.media.copies import HASH_BYTES
from snellen.store.hashes import KeptHashes
from tests.support.commands import write_rows
from tests.support.hub_copies import png
from tests.support.openai_server import OpenAIServer, Says, text_of

MODEL = ("-m", "openai:m,id=m")
CORRECTIONS = "store/corrections/receipts.jsonl"
RUNS = {
    "named": ("run", "receipts.jsonl", "pets.jsonl", *MODEL, "--name", "tuned", "--tag", "step=5"),
    "corrected": ("run", "receipts.jsonl", *MODEL, "--corrections", CORRECTIONS),
    "classes": ("run", "pets.jsonl", *MODEL, "--kind", "class"),
    "zoomed": ("run", "pets.jsonl", *MODEL, "--tools", "zoom"),
}
HASH = bytes(n % 256 for n in range(HASH_BYTES))


def respond(body):
    if "receipt" in text_of(body):
        return '{"total": 9.5, "shop": "Aldi"}'
    if "tools" not in body:
        return "cat"
    if len(body["messages"]) > 1:
        return "dog"
    return Says(None, calls=[("zoom", {"bbox": [0, 0, 0.5, 0.5]})])


def _write_inputs():
    """The pictures are embedded: the store would name a file by its whole path."""
    receipts = [
        {"id": f"r{n}", "question": f"Read receipt {n}.", "answer": {"total": n, "shop": "Aldi"}}
        for n in range(3)
    ]
    write_rows(Path("receipts.jsonl"), receipts)
    pets = [
        {"image": base64.b64encode(png(colour)).decode(), "question": "Which pet?", "answer": pet}
        for colour, pet in (("red", "cat"), ("green", "dog"), ("blue", "dog"))
    ]
    write_rows(Path("pets.jsonl"), pets)
    decisions = [
        {"id": "r0", "answer": '{"total": "9.50", "shop": "Aldi"}', "decision": "correct"},
        {"id": "r1", "answer": None, "decision": "drop"},
    ]
    Path(CORRECTIONS).parent.mkdir(parents=True)
    write_rows(Path(CORRECTIONS), decisions)


def _printed(*arguments):
    with redirect_stdout(StringIO()) as out:
        assert main([*arguments, "--store", "store", "--json"]) == 0
    return out.getvalue()


def _shown(run):
    lines = _printed("show", run, "--items").splitlines()
    return {"run": json.loads(_printed("show", run))["runs"][0], "items": [*map(json.loads, lines)]}


def make(folder):
    folder.mkdir()
    os.chdir(folder)
    _write_inputs()
    with OpenAIServer(respond) as server:
        os.environ["OPENAI_BASE_URL"] = server.url
        made = {name: json.loads(_printed(*each))["runs"] for name, each in RUNS.items()}
    KeptHashes(Path("store"), "train").add(["a.png"], [HASH])
    expected = {
        "names": {name: [run["id"] for run in runs] for name, runs in made.items()},
        "runs": {path.stem: _shown(path.stem) for path in sorted(Path("store/runs").iterdir())},
    }
    Path("expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    make(Path(sys.argv[1]))
