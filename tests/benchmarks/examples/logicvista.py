from tests.support.examples import BLUE, RED, SECRET, Example, Expected


def row(number, question, answer, picture=RED):
    cells = {"id": f"v1_{number}", "question": question, "answer": answer, "image": picture}
    return cells | {"reasoning": SECRET, "skill": ["inductive"], "capability": ["diagram", "ocr"]}


ROWS = [
    row(0, "Which is next?", "C"),
    row(1, "Select answers from A-I.", "H", BLUE),
    row(2, "Which two fit?", "A, C"),
    row(3, "Which two don't?", "B, D"),
    row(20, "Which of 1 to 4?", "3"),
    row(382, "", ""),
]
ASK = (
    '\nThink step by step. Then end with a line of the form "Answer: X", where X is the '
    "option's label, or all the labels if several are right."
)

EXAMPLES = [
    Example(
        benchmark="logicvista",
        source="LogicVista, eval/extract_accuracy_new.py; EvalScope 1.14.1, logic_vista",
        files={"data/test-00000-of-00001.parquet": ROWS},
        replies={
            "v1_0": "A is mirrored.\nAnswer: C",
            "v1_1": "Answer: H",
            "v1_2": "B has a gap.\nAnswer: C and A",
            "v1_3": "Answer: B",
            "v1_20": "Answer: 3",
        },
        groups={"v1_0": {"skill": "inductive", "capability": "diagram ocr"}},
        protocols={
            name: Expected(
                prompts={"v1_0": f"@Which is next?{ask}", "v1_2": f"@Which two fit?{ask}"},
                scores={"v1_0": 1, "v1_1": 1, "v1_2": 1, "v1_3": 0.667, "v1_20": 1},
                metrics={"accuracy": 80},
            )
            for name, ask in {"standard": ASK, "official": ""}.items()
        },
    )
]
