from zipfile import ZipFile

from tests.support.examples import Example, Expected, png

QUESTION = "Which fits?\n\nA: A\nB: B\nC: C\nD: D"
ROWS = [
    {"image_path": f"images/{id_}.png", "question": QUESTION, "label": "B", "tag": tag, "id": id_}
    for id_, tag in (("00000", "Spatial Reasoning"), ("00001", "Other"))
]


def pictures(path):
    with ZipFile(path, "w") as archive:
        archive.writestr("images/00000.png", png("red"))
        archive.writestr("images/00001.png", png("blue"))


EXAMPLES = [
    Example(
        benchmark="visulogic",
        source="VisuLogic-Eval, evaluation/ and models/prompts.py; lmms-eval 0.7.3",
        files={"data.jsonl": ROWS, "images.zip": pictures},
        replies={"00000": "A turns.\nAnswer: \\boxed{B}", "00001": "Answer: \\boxed{D}"},
        groups={"00001": {"tag": "Other"}},
        protocols={
            "standard official": Expected(
                prompts={
                    "00000": f"@{QUESTION}\nSolve the complex visual logical reasoning problem "
                    "through step-by-step reasoning. Think about the reasoning process first and "
                    "answer the question following this format: Answer: \\boxed{$LETTER}."
                },
                scores={"00000": 1, "00001": 0},
                metrics={"accuracy": 50},
            )
        },
    )
]
