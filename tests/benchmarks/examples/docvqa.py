from tests.support.examples import BLUE, RED, Example, Expected

SHORT = "Answer the question using a single word or phrase."
ROWS = [
    {"questionId": "7", "question": "Who wrote?", "image": RED, "answers": ["Acme Co.", "Acme"]},
    {"questionId": "8", "question": "Which city?", "image": RED, "answers": ["Stockholm"]},
    {"questionId": "9", "question": "Which year?", "image": BLUE, "answers": ["1984"]},
]
PROMPTS = {"7": f"@Who wrote?\n{SHORT}"}

EXAMPLES = [
    Example(
        benchmark="docvqa",
        source="lmms-eval 0.7.3, tasks/docvqa",
        files={
            "DocVQA/validation-00000-of-00001.parquet": [
                row | {"question_types": ["form"]} for row in ROWS
            ]
        },
        replies={"7": "acme", "8": "Stokholm", "9": "The answer is 1984."},
        groups={"7": {"type": "form"}},
        protocols={
            # One edit in nine letters. Only `standard` takes the answer out of a sentence.
            "standard": Expected(
                prompts=PROMPTS, scores={"7": 1, "8": 8 / 9, "9": 1}, metrics={"anls": 96.30}
            ),
            "official lmms-eval vlmevalkit": Expected(
                prompts=PROMPTS, scores={"7": 1, "8": 8 / 9, "9": 0}, metrics={"anls": 62.96}
            ),
        },
        submission='"Stokholm"',
    )
]
