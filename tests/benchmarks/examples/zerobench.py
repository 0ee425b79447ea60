from tests.support.examples import BLUE, RED, SECRET, Example, Expected


def row(id_, question, answer, *pictures):
    return {
        "question_id": id_,
        "question_text": question,
        "question_images_decoded": list(pictures),
        "question_answer": answer,
        "question_images": [f"images/{id_}_0.png"],
        "image_attribution": SECRET,
    }


FILES = {
    "data/zerobench-00000-of-00001.parquet": [
        row("1", "How much?", "11.90", RED, BLUE),
        row("2", "How many?", "1", RED),
        row("3", "Which word?", "Tiger", BLUE),
    ],
    "data/zerobench_subquestions-00000-of-00001.parquet": [row("1_1", "Which shelf?", "3", RED)],
}
ASK = (
    "\n\n\nLet's think step by step and give the final answer in curly braces, "
    "like this: {final answer}"
)
SOURCE = "lmms-eval 0.7.3, tasks/zerobench; EvalScope 1.14.1; VLMEvalKit, image_vqa.py"

EXAMPLES = [
    Example(
        benchmark="zerobench",
        source=SOURCE,
        files=FILES,
        replies={"1": "Of {2, 3} it is \\frac{1}{2}, so {11.9}", "2": "{15}", "3": "So: {tiger}"},
        protocols={
            "standard": Expected(
                prompts={"1": f"@@How much?{ASK}"},
                scores={"1": 1, "2": 0, "3": 1},
                metrics={"accuracy": 66.67},
            ),
            "official": Expected(
                prompts={"2": f"@How many?{ASK}"},
                scores={"1": 0, "2": 0, "3": 1},
                metrics={"accuracy": 33.33},
            ),
        },
    ),
    Example(
        benchmark="zerobench",
        split="subquestions",
        source=SOURCE,
        files=FILES,
        options={"repeats": 5, "temperature": 0.7},
        replies={"1_1": ("{1}", "{2}", "{3}", "{4}", "{5}")},
        protocols={
            "official": Expected(
                prompts={"1_1": f"@Which shelf?{ASK}"},
                scores={"1_1": 0.2},
                metrics={"accuracy": 20, "pass@5": 100},
            )
        },
    ),
]
