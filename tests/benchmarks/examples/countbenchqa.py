from tests.support.examples import BLUE, RED, SECRET, Example, Expected

EXAMPLES = [
    Example(
        benchmark="countbenchqa",
        source="lmms-eval 0.7.3, tasks/countbenchqa",
        files={
            "data/test-00000-of-00001.parquet": [
                {"image": RED, "text": SECRET, "question": "How many cups?", "number": 7},
                {"image": BLUE, "text": SECRET, "question": "How many dogs?", "number": 2},
            ]
        },
        replies={"1": "There are seven cups.", "2": "12"},
        groups={"1": {"count": "7"}},
        protocols={
            "standard official": Expected(
                prompts={"1": "@How many cups?\nAnswer with a single number."},
                scores={"1": 1, "2": 0},
                metrics={"accuracy": 50},
            )
        },
    )
]
