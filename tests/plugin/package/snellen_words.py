"""A plug-in that uses only `snellen.plugin`: a kind with a corpus metric, and a strategy."""

import numpy as np

from snellen.plugin import Aggregator, Display, Kind, Metric, Reading, Strategy, follow_up


class Words(Kind):
    """All the words on a sign, in any order. A gold cell is a list, or `{"words": [...]}`."""

    instruction = "List every word, separated by commas."
    priority = 1  # Ahead of `fields`, which takes any object.

    def recognises(self, cell):
        return isinstance(cell.value, dict) and "words" in cell.value

    def read_gold(self, cell):
        words = cell.value["words"] if isinstance(cell.value, dict) else cell.texts
        if not all(word.isalpha() for word in words):
            raise ValueError("a word may only have letters")
        return (",".join(sorted(words)),)

    def read(self, text, item):
        words = sorted({word.strip().lower() for word in text.split(",")} - {""})
        return Reading(",".join(words) or None, "commas")

    def metrics(self, cases):
        missed = Metric(name="missed", aggregator="missed-words", lower_is_better=True)
        return missed, Metric(name="exact")

    def display(self, answer, case, scores):
        words = answer.split(",")
        found = [(word, "yes" if word in words else "no") for word in case.gold[0].split(",")]
        return Display(" + ".join(words), table=(("Word", "Found"), *found) if scores else ())


def missed_and_total(case, answer, scores):
    wanted = set(case.gold[0].split(","))
    return len(wanted - set((answer or "").split(","))), len(wanted)


def ratio(statistics, weights):
    missed, total = (weights @ np.array(statistics)).T
    return missed / total


MISSED_WORDS = Aggregator(statistics=missed_and_total, combine=ratio)


def look_again(task):
    (first,) = yield [task.request]
    (second,) = yield [follow_up(task.request, first, "Look again, and list them all.")]
    return second


LOOK_AGAIN = Strategy(steps=look_again, max_calls=2)


def last_word(text, asked):
    return Reading(text.split()[-1], "last-word")


def same_length(answer, case):
    return float(len(answer) == len(case.gold[0]))


same_length.version = 3
