"""What must not change: protocol ids, call keys, and each parser's and scorer's results.

`python -m tests.pins.compute` adds new entries to the JSON files here and drops those of old
versions. It never changes the value of an entry. An argument, such as `benchmarks`, picks files.
"""

import base64
import json
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import snellen
from snellen.benchmarks.catalogue import benchmark_names, find_benchmark
from snellen.core.call import Likelihood, Reply
from snellen.core.hashing import digest
from snellen.core.item import Case, Item
from snellen.core.options import Options
from snellen.parsing.asked import Asked
from snellen.parsing.registry import PARSERS
from snellen.planning.plan import Planner
from snellen.scoring.scorers.registry import SCORERS
from tests.support.commands import COLOURS, write_rows
from tests.support.hub_copies import ROWS, png, write_copy

FOLDER = Path(__file__).parent
CORPUS = json.loads((FOLDER / "corpus.json").read_text(encoding="utf-8"))
KEY = re.compile(r'"key":"(\w{32})"')
DRAWN = ("eyechart", "eyechart-search", "eyechart-video")
IN_ONE_FILE = (*ROWS, *DRAWN, "benchlmm", "wimmelbench")
"""The benchmarks in protocols.json. Each other one has its own file in `benchmarks/`."""


def protocol_ids(folder):
    """Of every protocol and split, on invented rows. An id covers the items, prompt and scoring."""
    found = {}
    for name in IN_ONE_FILE:
        benchmark = find_benchmark(name)
        data = write_copy(name, folder) if name in ROWS else None
        for protocol, declared in benchmark.all_protocols.items():
            found[f"{name} {protocol} declared"] = declared.id
            for split in (benchmark.splits or [None]) if data or name in DRAWN else []:
                limit = 12 if name in DRAWN else None
                options = Options(protocol=protocol, split=split, data=data, limit=limit)
                try:
                    planned = Planner(benchmark).plan(options).protocol
                except snellen.InputError:  # The copy lacks this split.
                    continue
                found[f"{name} {protocol} {split} {planned.parser} {planned.scorer}"] = planned.id
    return found


def declared_ids(name, folder):
    return {key: protocol.id for key, protocol in find_benchmark(name).all_protocols.items()}


def answers_b(query):
    return "B"


answers_b.rank = lambda query: [-2.0, -1.0, -3.0, -4.0]
MODEL = "py:tests.pins.compute:answers_b,id=pinned"

REQUESTS = {
    "choice": ("choices", {}),
    "rank": ("choices", {"method": "rank"}),
    "examples": ("choices", {"shots": 2, "system": "Be exact."}),
    "ranked examples": ("choices", {"shots": 1, "method": "rank"}),
    "circular": ("choices", {"circular": True, "limit": 1}),
    "digits": ("choices", {"prompt": "digits"}),
    "hidden options": ("choices", {"prompt": "short-answer"}),
    "blind": ("choices", {"blind": True}),
    "treated": ("choices", {"treatment": "sketch", "max_pixels": 1024}),
    "repeats": ("choices", {"repeats": 2, "temperature": 0.5, "max_tokens": 9}),
    "open": ("open", {}),
    "open examples": ("open", {"shots": 1}),
    "judged": ("open", {"judge": MODEL + "-judge"}),
    "boxes": ("boxes", {}),
    "boxes in pixels": ("boxes", {"box": "qwen2.5-vl", "shots": 1}),
    "grid": ("boxes", {"grid": 3}),
    "mixed": ("mixed", {}),
}


def call_keys(folder):
    """As the store has them. `tests/store/format-1` pins teams', editors' and reflections' too."""
    images = [base64.b64encode(png(colour)).decode() for colour in COLOURS]
    choices = [
        {"image": image, "question": "Which colour?", "options": COLOURS, "answer": colour}
        for image, colour in zip(images, COLOURS, strict=True)
    ]
    questions = [
        {"images": images[:2], "question": "Is <image 2> darker?", "answer": "yes"},
        {"images": images[:1], "question": "How many?", "answer": "3"},
        {"question": "Where?", "hint": "A capital.", "answer": "Oslo"},
    ]
    boxes = [
        {"image": image, "object": "kite", "box": box}
        for image, box in zip(
            images, ([0.1, 0.1, 0.5, 0.5], "absent", [0, 0, 0.2, 1]), strict=False
        )
    ]
    files = {"choices": choices, "open": questions, "boxes": boxes, "mixed": choices + boxes}
    found = {}
    for name, (file, options) in REQUESTS.items():
        data, store = write_rows(folder / f"{file}.jsonl", files[file]), folder / name
        run = snellen.run(data, MODEL, store=store, quiet=True, **options)
        found[f"{name}: protocol with {run.protocol.parser} {run.protocol.scorer}"] = (
            run.protocol.id
        )
        found[name] = _keys_in(store)
    return found


def _keys_in(store):
    lines = (line for path in store.glob("calls/*/*") for line in path.read_text().splitlines())
    keys = (key for line in lines for key in KEY.findall(line))
    return " ".join(sorted({key[:12] for key in keys}))


def parser_results():
    likelihoods = (Likelihood(-3.0, 1), Likelihood(-4.0, 4), Likelihood(None, 1))
    replies = [
        Reply(text=text, finish=finish, likelihoods=likelihoods)
        for text in CORPUS["replies"]
        for finish in ("stop", "length")
    ]
    questions = [Asked(**each | {"options": tuple(each["options"])}) for each in CORPUS["asked"]]
    return {
        f"{name}@{parser.version}": digest(
            [
                (reading.answer, reading.refusal)
                for reply in replies
                for asked in questions
                for reading in [parser.read(reply, asked)]
            ]
        )
        for name, parser in PARSERS.items()
    }


def scorer_results():
    def score(scorer, answer, case):
        try:
            return scorer.score(answer, case)
        except snellen.InputError:
            return "refused"

    cases = [
        Case(
            item=Item(
                id="0",
                question="What?",
                options=tuple(each.get("options", ())),
                slots=each.get("slots", {}),
                groups={name: (value,) for name, value in each.get("groups", {}).items()},
            ),
            kind=each["kind"],
            gold=tuple(each["gold"]),
        )
        for each in CORPUS["cases"]
    ]
    return {
        f"{name}@{scorer.version}": digest(
            [
                score(scorer, answer, case)
                for case in cases
                if (case.kind == "box") == (name == "box")
                for answer in CORPUS["boxes" if case.kind == "box" else "answers"]
            ]
        )
        for name, scorer in SCORERS.items()
    }


PINS = {
    "protocols": protocol_ids,
    "calls": call_keys,
    "parsers": lambda folder: parser_results(),
    "scorers": lambda folder: scorer_results(),
    **{
        f"benchmarks/{name}": partial(declared_ids, name)
        for name in benchmark_names()
        if name not in IN_ONE_FILE
    },
}


def pinned(name):
    path = FOLDER / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else {}


if __name__ == "__main__":
    (FOLDER / "benchmarks").mkdir(exist_ok=True)
    for name in (name for name in PINS if name.startswith(tuple(sys.argv[1:]) or "")):
        with tempfile.TemporaryDirectory() as scratch:
            found, known = PINS[name](Path(scratch)), pinned(name)
        entries = {key: known.get(key, value) for key, value in found.items()}
        (FOLDER / f"{name}.json").write_text(json.dumps(entries, indent=0, sort_keys=True) + "\n")
