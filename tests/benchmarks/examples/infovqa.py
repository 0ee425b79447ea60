from tests.support.examples import BLUE, RED, SECRET, Example, Expected

ROWS = [
    {"questionId": "98313", "question": "Which site?", "image": RED, "answers": ["pinterest"]},
    {"questionId": "98314", "question": "How many?", "image": BLUE, "answers": ["3", "three"]},
]
MORE = {"answer_type": ["single span"], "ocr": SECRET}
PROMPTS = {"98313": "@Which site?\nAnswer the question using a single word or phrase."}

EXAMPLES = [
    Example(
        benchmark="infovqa",
        source="lmms-eval 0.7.3, tasks/infovqa; evalscope 1.14.1, _meta/infovqa.json",
        files={"InfographicVQA/validation-00000-of-00001.parquet": [row | MORE for row in ROWS]},
        replies={"98313": "Pintrest", "98314": "The answer is 3."},
        groups={"98313": {"answer_type": "single span"}},
        protocols={
            "standard": Expected(
                prompts=PROMPTS, scores={"98313": 8 / 9, "98314": 1}, metrics={"anls": 94.44}
            ),
            "official lmms-eval vlmevalkit": Expected(
                prompts=PROMPTS, scores={"98313": 8 / 9, "98314": 0}, metrics={"anls": 44.44}
            ),
        },
        submission='"questionId": 98313',
    )
]
