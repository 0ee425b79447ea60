from base64 import b64encode

from tests.support.examples import Example, Expected, png


def row(index, a, b, answer, image):
    cells = {"index": index, "question": "Which colour?", "hint": "", "A": a, "B": b, "C": ""}
    about = {"category": "image_style", "l2-category": "coarse_perception", "split": "dev"}
    return cells | {"answer": answer, "image": image} | about


# A rotation's picture is the index of the row that has it.
ROWS = [
    row(241, "red", "blue", "A", b64encode(png("red")).decode()),
    row(252, "grey", "blue", "B", b64encode(png("blue")).decode()),
    row(1000241, "blue", "red", "B", "241"),
    row(1000252, "blue", "grey", "A", "252"),
]
LETTER = "Answer with the option's letter from the given choices directly."
PROMPTS = {
    "standard": f"@Which colour?\nA. red\nB. blue\n{LETTER}",
    "official vlmevalkit": "@Question: Which colour?\nOptions:\nA. red\nB. blue\n"
    "Please select the correct answer from the options above. \n",
    "lmms-eval": f"@Which colour? There are several options:\nA. red\nB. blue\n\n{LETTER}",
}

EXAMPLES = [
    Example(
        benchmark="mmbench-v1.1",
        source="VLMEvalKit, vlmeval/dataset/image_mcq.py",
        files={"MMBench_DEV_EN_V11.tsv": ROWS, "MMBench_DEV_EN.tsv": ROWS[1:2]},
        replies={"241": "A", "1000241": "B", "252": "B", "1000252": "B"},
        protocols={
            names: Expected(
                prompts={"241": prompt},
                scores={"241": 1, "1000241": 1, "252": 1, "1000252": 0},
                metrics={"circular": 50, "passes": 75, "vanilla": 100},
            )
            for names, prompt in PROMPTS.items()
        },
    )
]
