from tests.support.examples import BLUE, RED, Example, Expected

LETTER = "Answer with the option's letter from the given choices directly."
GLOVE = f"What is the glove made of?\n(A) rubber\n(B) cotton\n(C) kevlar\n(D) leather\n{LETTER}"
SIDE = f"Is the cup left or right of the pot?\n(A) left\n(B) right\n{LETTER}"
ROWS = [
    {"question_id": "0", "image": RED, "text": GLOVE, "category": "direct_attributes"},
    {"question_id": "1", "image": BLUE, "text": SIDE, "category": "relative_position"},
]
SCORES = {"0": 1, "1": 0}
METRICS = {"accuracy": 50, "direct_attributes": 100, "relative_position": 0}

EXAMPLES = [
    Example(
        benchmark="vstar",
        source="lmms-eval 0.7.3, tasks/vstar_bench; evalscope 1.14.1, _meta/vstar_bench.json",
        files={"data/test-00000-of-00001.parquet": [row | {"label": "A"} for row in ROWS]},
        replies={"0": "rubber", "1": "(B) right"},
        protocols={
            "standard": Expected(
                prompts={
                    "1": f"@Is the cup left or right of the pot?\nA. left\nB. right\n{LETTER}"
                },
                scores=SCORES,
                metrics=METRICS,
            ),
            "official": Expected(prompts={"0": f"@{GLOVE}"}, scores=SCORES, metrics=METRICS),
        },
    )
]
