"""Measures `snellen review`. Run it from the repository's root.

python -m perf.review planted
python -m perf.review matrix FILE   # A CSV of 0 and 1: a row a model, a column an item
"""

import csv
import logging
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import snellen
from tests.support.raters import Simulation

SEEDS = 5
DESIGNS = {
    "5 models, 60% to 90% right": ((0.9, 0.85, 0.8, 0.7, 0.6), 0),
    "3 models, 85% right, and 6 near-copies of one that is 60% right": ((0.85,) * 3, 6),
    "3 models, 50% right": ((0.5,) * 3, 0),
    "1 model, 85% right": ((0.85,), 0),
}


def planted() -> None:
    """Beside the review stands the plain count of the runs that agree against the key."""
    for name, (accuracies, copies) in DESIGNS.items():
        found = by_count = total = 0
        for seed in range(SEEDS):
            with tempfile.TemporaryDirectory() as folder:
                made = Simulation(Path(folder), seed=seed)
                weak = made.answers(0.6)
                answers = [*map(made.answers, accuracies)]
                answers += [made.near_copy(weak) for _ in range(copies)]
                runs = [made.run(f"m{n}", each) for n, each in enumerate(answers)]
                found += made.found(snellen.review(runs).suspects)
            leads = []
            for n, item in enumerate(runs[0].items):
                votes, (gold,) = [each[n] for each in answers], item["gold"]
                best = max((letter for letter in "ABCD" if letter != gold), key=votes.count)
                leads.append((votes.count(gold) - votes.count(best), n, best))
            first = sorted(leads)[: len(made.wrong)]
            by_count += sum(made.wrong.get(str(n)) == best for _, n, best in first)
            total += len(made.wrong)
        print(f"{name}: {found / total:.0%} found; by counting votes {by_count / total:.0%}")


def matrix(file: str) -> None:
    """The file doesn't say which wrong answer a model gave, so all wrong ones count as the same."""
    with Path(file).open(encoding="utf-8-sig") as text:
        rows = list(csv.DictReader(text))
    ids = [name for name in rows[0] if name and not name.startswith("<")]
    items = [{"id": id_, "question": id_, "answer": "right"} for id_ in ids]

    def model(row: dict[str, str], prefix: str) -> Callable[[str, object], str]:
        return lambda prompt, _: "right" if float(row[prefix + prompt.split()[0]]) else "wrong"

    with tempfile.TemporaryDirectory() as store:
        options = {"store": store, "quiet": True}
        runs = [snellen.run(items, model(r, ""), id=r[""], name=r[""], **options) for r in rows]
        blind = [
            snellen.run(items, model(r, "<no_image>"), id=f"{r['']} blind", blind=True, **options)
            for _, r in sorted(zip(runs, rows, strict=True), key=lambda x: -x[0].value)[:3]
        ]
        print(snellen.review(runs, blind))


if __name__ == "__main__":
    logging.getLogger("snellen").setLevel(logging.ERROR)
    {"planted": planted, "matrix": matrix}[sys.argv[1]](*sys.argv[2:])
