from tests.support.examples import BLUE, RED, SECRET, Example, Expected

ROWS = [
    {"question_id": "v1_0", "question": "Which colour?", "answer": "red<OR>pink", "image": RED},
    {"question_id": "v1_1", "question": "Which roots?", "answer": "-2<AND>7", "image": BLUE},
]
FILES = {
    "data/test-00000-of-00001.parquet": [
        row | {"capability": "rec,ocr", "image_source": SECRET} for row in ROWS
    ]
}

EXAMPLES = [
    Example(
        benchmark="mm-vet",
        source="lmms-eval 0.7.3, tasks/mmvet",
        files=FILES,
        replies={"v1_0": "It is crimson.", "v1_1": "x = 7"},
        judge={"It is crimson.": "Score: 1.0", "Which roots?": "Score: 0.5"},
        protocols={
            "standard official": Expected(
                prompts={"v1_0": "@Which colour?"},
                scores={"v1_0": 1, "v1_1": 0.5},
                metrics={"score": 75, "and-or": 25},
            )
        },
    )
]
