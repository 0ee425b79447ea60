"""Coverage of the intervals of CER, WER, F1 and mAP, and the time of mAP's bootstrap.

`python -m perf.corpus_metrics coverage [TRIALS [ROW...]]`, or `python -m perf.corpus_metrics time`.
"""

import contextlib
import io
import random
import sys
import time
from functools import partial

from snellen.answers.detection.metrics import F1_50, MAP, MAP_50
from snellen.answers.detection.objects import LabelledBox, objects_to_text
from snellen.answers.registry import kind_named
from snellen.answers.transcript import CER, WER
from snellen.core.item import Case, Item
from snellen.stats.sample import Sample, Term

POPULATION = 20_000
SIZES = (30, 100, 300)


def page(dice, rate, unread):
    """Pages differ in length and in difficulty, and the share `unread` gets no reply."""
    words = ("".join(dice.choices("abcdefgh", k=dice.randint(2, 8))) for _ in range(200))
    gold = " ".join(next(words) for _ in range(min(200, 1 + int(dice.lognormvariate(2.5, 0.7)))))
    own = rate * dice.expovariate(1)
    answer = "".join(dice.choice(["", "x", c + c]) if dice.random() < own else c for c in gold)
    return gold, None if dice.random() < unread else answer


def scene(dice, labels, objects):
    """Labels follow Zipf's law. A picture's difficulty sets its misses and its boxes' noise."""
    names, shares = [f"label {n}" for n in range(labels)], [1 / (n + 1) for n in range(labels)]

    def anywhere():
        x, y = dice.uniform(0, 0.7), dice.uniform(0, 0.7)
        corners = x, y, x + dice.uniform(0.05, 0.3), y + dice.uniform(0.05, 0.3)
        return LabelledBox(dice.choices(names, shares)[0], corners)

    truths, hard = [anywhere() for _ in range(dice.randint(0, 2 * objects))], dice.random()

    def near(truth):
        x1, y1, x2, y2 = (value + dice.gauss(0, 0.005 + 0.015 * hard) for value in truth.bbox)
        return LabelledBox(truth.label, (min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)))

    found = [near(each) for each in truths if dice.random() > 0.5 * hard]
    for _ in range(dice.randint(0, objects // 2 + 1)):
        found.insert(dice.randint(len(found) // 2, len(found)), anywhere())
    return truths, found


def boxes(dice, labels, objects):
    return tuple(map(objects_to_text, scene(dice, labels, objects)))


def terms(kind, aggregator, pairs):
    found = []
    for n, (gold, answer) in enumerate(pairs):
        case = Case(item=Item(id=str(n), question=""), kind=kind, gold=(gold,))
        statistic = aggregator.statistics(case, answer, kind_named(kind).scores(answer, case))
        found.append(Term(unit=str(n), cluster=str(n), score=0, statistics=(statistic,)))
    return found


DESIGNS = {
    "cer": ("transcript", CER, partial(page, rate=0.05, unread=0)),
    "wer": ("transcript", WER, partial(page, rate=0.05, unread=0)),
    "cer-unread": ("transcript", CER, partial(page, rate=0.05, unread=1 / 30)),
    "f1_50": ("detection", F1_50, partial(boxes, labels=5, objects=3)),
    "map_50": ("detection", MAP_50, partial(boxes, labels=5, objects=3)),
    "map": ("detection", MAP, partial(boxes, labels=5, objects=3)),
}


def coverage(trials, wanted):
    print("| Metric | True value |", " | ".join(f"{size} items" for size in SIZES), "|")
    print("|---" * (len(SIZES) + 2) + "|")
    for name in wanted or DESIGNS:
        (kind, aggregator, draw), dice, cells = DESIGNS[name], random.Random(0), []
        population = terms(kind, aggregator, (draw(dice) for _ in range(POPULATION)))
        truth = aggregator.value(Sample(tuple(population)))
        for size in SIZES:
            samples = (Sample(tuple(dice.sample(population, size))) for _ in range(trials))
            covered = sum(e.low <= truth <= e.high for e in map(aggregator.estimate, samples))
            cells.append(f"{100 * covered / trials:.1f}")
        print(f"| `{name}` | {truth:.1f} |", " | ".join(cells), "|", flush=True)


def timing():
    """At the size of COCO's val2017, against one evaluation by the COCO library."""
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    dice = random.Random(0)
    scenes = [scene(dice, 80, 7) for _ in range(5000)]
    start = time.process_time()
    pairs = [tuple(map(objects_to_text, each)) for each in scenes]
    ours = MAP.estimate(Sample(tuple(terms("detection", MAP, pairs))))
    middle = time.process_time()

    def entries(side):
        return [
            {
                "image_id": n,
                "category_id": int(each.label.split()[1]),
                "bbox": [x1, y1, x2 - x1, y2 - y1],
                "area": 1,
                "iscrowd": 0,
                "score": 1 / place,
            }
            for n, both in enumerate(scenes)
            for place, each in enumerate(both[side], 1)
            for x1, y1, x2, y2 in [each.bbox]
        ]

    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO()
        truth.dataset = {
            "info": {},
            "images": [{"id": n} for n in range(len(scenes))],
            "categories": [{"id": n} for n in range(80)],
            "annotations": [each | {"id": n} for n, each in enumerate(entries(0), 1)],
        }
        truth.createIndex()
        theirs = COCOeval(truth, truth.loadRes(entries(1)), "bbox")
        theirs.evaluate()
        theirs.accumulate()
        theirs.summarize()
    end = time.process_time()
    print(f"Snellen, with 1,000 resamples: {ours.value:.4f} in {middle - start:.1f} CPU-seconds")
    print(f"pycocotools, once: {100 * theirs.stats[0]:.4f} in {end - middle:.1f} CPU-seconds")


if __name__ == "__main__":
    if sys.argv[1:] == ["time"]:
        timing()
    else:
        coverage(int(sys.argv[2]) if sys.argv[2:] else 300, sys.argv[3:])
