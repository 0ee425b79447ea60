from tests.support.examples import BLUE, RED, Example, Expected

ASKS = " Please answer directly with only the letter of the correct option and nothing else."
FIRST = "What happens? Choices: A. It falls. B. It stays. C. It rolls. D. It breaks." + ASKS
SECOND = "Before:  After:  Did it move? Choices: A. Yes. B. No." + ASKS
LETTER = "Answer with the option's letter from the given choices directly."
ROWS = [
    {"question": FIRST, "images": [RED], "visual_indices": [0], "answer": "A"},
    {"question": SECOND, "images": [RED, BLUE], "visual_indices": [8, 16], "answer": "B"},
]

EXAMPLES = [
    Example(
        benchmark="erqa",
        source="the authors' eval_harness.py; lmms-eval 0.7.3, tasks/erqa; evalscope 1.14.1",
        files={
            "data/test-00000-of-00001.parquet": [
                row | {"question_id": f"ERQA_{n}", "question_type": "State Estimation"}
                for n, row in enumerate(ROWS, 1)
            ]
        },
        replies={"ERQA_1": "A.", "ERQA_2": "The answer is B."},
        groups={"ERQA_2": {"type": "State Estimation", "images": "several"}},
        protocols={
            "standard": Expected(
                prompts={"ERQA_2": f"Before: @ After: @ Did it move?\nA. Yes.\nB. No.\n{LETTER}"},
                scores={"ERQA_1": 1, "ERQA_2": 1},
                metrics={"accuracy": 100},
            ),
            "official": Expected(
                prompts={
                    "ERQA_1": f"@{FIRST}",
                    "ERQA_2": f"Before: @ After: @ Did it move? Choices: A. Yes. B. No.{ASKS}",
                },
                scores={"ERQA_1": 1, "ERQA_2": 0},
                metrics={"accuracy": 50},
            ),
        },
    )
]
