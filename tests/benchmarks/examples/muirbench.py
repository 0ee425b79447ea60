from tests.support.examples import BLUE, RED, Example, Expected

NONE = "None of the choices provided"
ROW = {"task": "Visual Retrieval", "question": "Which is like <image>?"}
ROWS = [
    {"idx": "0", "options": ["<image>", NONE], "image_list": [RED, RED], "answer": "A"},
    {"idx": "1", "options": ["<image>", NONE], "image_list": [RED, BLUE], "answer": "B"},
]

EXAMPLES = [
    Example(
        benchmark="muirbench",
        source="muirbench/MuirBench, eval/utils; lmms-eval 0.7.3, tasks/muirbench",
        files={
            "data/test-00000-of-00001.parquet": [
                ROW | row | {"counterpart_idx": twin} for row, twin in zip(ROWS, "10", strict=True)
            ]
        },
        # The authors' rule takes the last letter in brackets.
        replies={"0": "The answer is (A), not (B).", "1": "B"},
        groups={"0": {"task": "Visual Retrieval"}},
        protocols={
            "standard": Expected(
                prompts={
                    "0": f"Which is like @?\nA. @\nB. {NONE}\n"
                    "Answer with the option's letter from the given choices directly."
                },
                scores={"0": 1, "1": 1},
                metrics={"accuracy": 100},
            ),
            "official": Expected(
                prompts={
                    "0": f"Question: Which is like @?\nChoices:\n(A) @\n(B) {NONE}\nHint: Please "
                    "provide the correct option letter, such as A, B, C, D, directly.\nAnswer:"
                },
                scores={"0": 0, "1": 1},
                metrics={"accuracy": 50},
            ),
        },
    )
]
