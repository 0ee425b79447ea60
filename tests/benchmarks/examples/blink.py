from tests.support.examples import BLUE, RED, SECRET, Example, Expected


def row(idx, question, answer, second=None):
    return {
        "idx": idx,
        "question": question,
        "sub_task": " ".join(idx.split("_")[1:-1]),
        "image_1": RED,
        "image_2": second,
        "image_3": None,
        "image_4": None,
        "choices": ["left", "right"],
        "answer": answer,
        "prompt": f"Look. {question}\nSelect from the following choices.\n(A) left\n(B) right",
        "explanation": SECRET,
    }


FILES = {
    "Multi-view_Reasoning/val-00000-of-00001.parquet": [
        row("val_Multi-view_Reasoning_1", "Which way?", "(B)", BLUE)
    ],
    "Counting/val-00000-of-00001.parquet": [
        row("val_Counting_1", "Where are more?", "(A)"),
        row("val_Counting_2", "Where are fewer?", "(A)"),
    ],
    "Counting/test-00000-of-00001.parquet": [row("test_Counting_1", "Where?", "hidden")],
}
SOURCE = "BLINK_Benchmark, eval/; lmms-eval 0.7.3, tasks/blink"
WAY, SELECT = "val_Multi-view_Reasoning_1", "\nSelect from the following choices."
RIGHT = {WAY: 1, "val_Counting_1": 1, "val_Counting_2": 0}

EXAMPLES = [
    Example(
        benchmark="blink",
        source=SOURCE,
        files=FILES,
        replies={WAY: "(B) right", "val_Counting_1": "A.", "val_Counting_2": "B"},
        groups={WAY: {"task": "Multi-view_Reasoning"}},
        protocols={
            "standard": Expected(
                prompts={
                    WAY: f"@@Look. Which way?{SELECT}\nA. left\nB. right\n"
                    "Answer with the option's letter from the given choices directly."
                },
                scores=RIGHT,
                metrics={"accuracy": 75, "micro": 66.67},
            ),
            "official": Expected(
                prompts={WAY: f"@@Look. Which way?{SELECT}\n(A) left\n(B) right"},
                scores=RIGHT | {"val_Counting_1": 0},
                metrics={"accuracy": 50},
            ),
            "vlmevalkit": Expected(
                prompts={
                    WAY: f"@@Question: Look. Which way?{SELECT}\nOptions:\nA. left\nB. right\n"
                    "Please select the correct answer from the options above. \n"
                },
                scores=RIGHT,
                metrics={"micro": 66.67},
            ),
        },
    ),
    Example(
        benchmark="blink",
        split="test",
        source=SOURCE,
        files=FILES,
        replies={"test_Counting_1": "B"},
        submission='"test_Counting_1": "(B)"',
        protocols={
            "official": Expected(
                prompts={"test_Counting_1": f"@Look. Where?{SELECT}\n(A) left\n(B) right"},
                scores={"test_Counting_1": None},
                metrics={"accuracy": None},
            )
        },
    ),
]
