"""Simulated models on a quiz with planted wrong keys, stored as imported runs."""

import random

import snellen
from tests.support.commands import write_rows

OPTIONS = ["ash", "birch", "cedar", "douglas fir"]


class Simulation:
    """`wrong` maps each item with a planted wrong key to its true answer."""

    def __init__(self, folder, items=300, planted=0.1, seed=0):
        self.folder, self.random = folder, random.Random(seed)
        self.truth = [self.random.choice("ABCD") for _ in range(items)]
        self.wrong = {
            str(n): self.truth[n] for n in self.random.sample(range(items), int(planted * items))
        }
        rows = [
            {
                "id": n,
                "question": f"Tree {n}?",
                "options": OPTIONS,
                "answer": self.other(n) if str(n) in self.wrong else true,
            }
            for n, true in enumerate(self.truth)
        ]
        self.data = write_rows(folder / "trees.jsonl", rows)

    def other(self, n):
        return self.random.choice([letter for letter in "ABCD" if letter != self.truth[n]])

    def answers(self, accuracy):
        return [
            true if self.random.random() < accuracy else self.other(n)
            for n, true in enumerate(self.truth)
        ]

    def near_copy(self, answers, changed=0.03):
        return [
            self.random.choice("ABCD") if self.random.random() < changed else a for a in answers
        ]

    def run(self, name, answers):
        rows = [{"id": n, "reply": answer} for n, answer in enumerate(answers)]
        file = write_rows(self.folder / f"{name}.jsonl", rows)
        return snellen.import_run(file, benchmark=str(self.data), store=self.folder / "store").runs[
            0
        ]

    def found(self, suspects):
        """How many of the planted keys are among as many first suspects, with the true answer."""
        return sum(
            self.wrong.get(each.id) == each.suggested for each in suspects[: len(self.wrong)]
        )
