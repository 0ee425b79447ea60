from tests.support.examples import BLUE, RED, SECRET, Example, Expected


def row(id_, question, options, answer, picture=RED):
    cells = {"id": id_, "question": question, "options": options, "answer": answer}
    about = {"solution": SECRET, "level": 2, "subject": "algebra"}
    return cells | about | {"image": f"images/{id_}.jpg", "decoded_image": picture}


ROWS = [
    row("1", "Which kite?\n<image1>", list("ABCDE"), "C"),
    row("2", "How far, with <image2>?\n<image1>", ["2", "4", "6", "8", "10"], "B", BLUE),
    row("3", "What is the area?\n<image1>", [], "$2 \\sqrt{3}$"),
    row("4", "What is the side?\n<image1>", [], "\\sqrt{2}"),
    row("5", "How many?\n<image1>", [], "7"),
]
ASK = (
    'Please solve the problem step by step and put your answer in one "\\boxed{}". If it is a '
    'multiple choice question, only one letter is allowed in the "\\boxed{}".\n'
)
CHOICES = "\n(A) 2\n(B) 4\n(C) 6\n(D) 8\n(E) 10"

EXAMPLES = [
    Example(
        benchmark="math-vision",
        source="MATH-V, evaluation/ and models/Qwen-VL.py; lmms-eval 0.7.3, tasks/mathvision",
        files={"data/test-00000-of-00001.parquet": ROWS, "data/testmini-0.parquet": ROWS[:1]},
        replies={
            "1": "So it is \\boxed{C}",
            "2": "\\boxed{4}",
            "3": "\\boxed{\\sqrt{12}}",
            "4": "\\boxed{1.41}",
            "5": "There are 7 squares.",
        },
        groups={"1": {"level": "2", "subject": "algebra", "form": "multiple-choice"}},
        protocols={
            "standard": Expected(
                prompts={
                    "1": f"{ASK}Which kite?\n@",
                    "2": f"{ASK}How far, with [image2]?\n@{CHOICES}",
                },
                scores={"1": 1, "2": 1, "3": 1, "4": 0, "5": 1},
                metrics={"accuracy": 80},
            ),
            "official": Expected(
                prompts={"5": f"@{ASK}How many?\n<image1>"},
                scores={"1": 1, "2": 1, "3": 1, "4": 1, "5": 0},
                metrics={"accuracy": 80},
            ),
        },
    )
]
