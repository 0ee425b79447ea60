"""A quiz without pictures, and models whose chance of a right answer is known."""

import re

from snellen.core.hashing import uniform

OPTIONS = ["red", "green", "blue", "yellow"]


def quiz(count):
    return [
        {"id": f"q{n}", "question": f"[{n}] Which?", "options": OPTIONS, "answer": OPTIONS[n % 4]}
        for n in range(count)
    ]


def noisy_model(seed, skill=lambda prompt: 0.5):
    """Each new wording of an item is a new draw, right with the chance `skill(prompt)`."""

    def model(prompt, images):
        n = int(re.findall(r"\[(\d+)\] Which", prompt)[-1])
        colour = OPTIONS[(n + (uniform(seed, prompt) >= skill(prompt))) % 4]
        labels = re.findall(rf"^\(?(\w)[.)] {colour}$", prompt, re.MULTILINE)
        model.asked.append((n, prompt))
        return labels[-1] if labels else colour

    model.asked = []
    return model
