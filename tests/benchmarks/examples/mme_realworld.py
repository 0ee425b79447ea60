from base64 import b64encode

from tests.support.examples import Example, Expected, png

OPTIONS = ["(A) 1", "(B) 2", "(C) 3", "(D) 4", "(E) The image does not feature the object."]
ROW = {"multi-choice options": OPTIONS, "bytes": b64encode(png("red")).decode(), "answer": "B"}
ROWS = [
    {"index": 0, "question": "How many cars?", "category": "Perception/Monitoring"},
    {"index": 1, "question": "How many will turn?", "category": "Reasoning/Autonomous_Driving"},
]
SCORES, METRICS = {"0": 1, "1": 0}, {"accuracy": 50, "perception": 100, "reasoning": 0}

EXAMPLES = [
    Example(
        benchmark="mme-realworld",
        source="lmms-eval 0.7.3, tasks/mme_realworld",
        files={"data/train-00000-of-00001.parquet": [ROW | row for row in ROWS]},
        replies={"0": "Answer: B", "1": "(E)"},
        groups={"1": {"ability": "Reasoning", "domain": "Autonomous_Driving"}},
        protocols={
            "standard": Expected(
                prompts={
                    "0": "@How many cars?\nA. 1\nB. 2\nC. 3\nD. 4\nE. The image does not feature "
                    "the object.\nAnswer with the option's letter from the given choices directly."
                },
                scores=SCORES,
                metrics=METRICS,
            ),
            "official": Expected(
                prompts={
                    "0": "@How many cars? The choices are listed below:\n"
                    + "\n".join(OPTIONS)
                    + "\nSelect the best answer to the above multiple-choice question based on the "
                    "image. Respond with only the letter (A, B, C, D, or E) of the correct option."
                    "\nThe best answer is: "
                },
                scores=SCORES,
                metrics=METRICS,
            ),
        },
    )
]
