from tests.support.examples import BLUE, RED, SECRET, Example, Expected

COMMON = {"type": "Visual Tracking", "subtype": "Maze", "coT": SECRET}
ROWS = [
    COMMON
    | {"taskId": 445, "image": RED, "question": "Where is it?", "ansType": "blank"}
    | {"options": [], "choiceAns": None, "blankAns": "(4,7)"},
    COMMON
    | {"taskId": 9, "image": BLUE, "question": "Which exit?", "ansType": "choice"}
    | {"options": ["B", "A"], "choiceAns": 0, "blankAns": None},
]
ASK = "\nThink about the question and give your final answer in \\boxed{Answer} format."

EXAMPLES = [
    Example(
        benchmark="babyvision",
        source="lmms-eval 0.7.3, tasks/babyvision; EvalScope 1.14.1, baby_vision",
        files={"data/train-00000-of-00001.parquet": ROWS},
        replies={"445": "\\boxed{fourth row, seventh column}", "9": "\\boxed{A}"},
        judge={"seventh column": "Verdict: right", 'answer: "A. B"': "Verdict: right"},
        groups={"9": {"type": "Visual Tracking", "subtype": "Maze"}},
        protocols={
            "standard official": Expected(
                prompts={
                    "445": f"@Where is it?{ASK}",
                    "9": f"@Which exit?\nChoices:\n(A) B\n(B) A{ASK}",
                },
                scores={"445": 1, "9": 1},
                metrics={"accuracy": 100, "match": 50},
            )
        },
    )
]
