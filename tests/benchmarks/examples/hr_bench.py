from base64 import b64encode

from tests.support.examples import Example, Expected, png

IMAGE = b64encode(png("red")).decode()
ROWS = [
    {
        "index": 4 * number + turn,
        "question": question,
        "image": IMAGE,
        **dict(zip("ABCD", options[-turn:] + options[:-turn], strict=True)),
        "answer": "ABCD"[turn],
        "category": category,
        "cycle_category": str(turn),
    }
    for number, (question, options, category) in enumerate(
        [
            ("Which number?", ["27B", "37B", "27D", "27E"], "single"),
            ("Where is the cup?", ["left", "right", "above", "below"], "cross"),
        ]
    )
    for turn in range(4)
]
SCORED = {
    "scores": dict(zip("01234567", [1, 1, 1, 1, 1, 0, 0, 0], strict=True)),
    "metrics": {"accuracy": 62.5, "single": 100, "cross": 25, "circular": 50},
}
OPTIONS = "A. 27E\nB. 27B\nC. 37B\nD. 27D"

EXAMPLES = [
    Example(
        benchmark="hr-bench",
        split="8k",
        source="lmms-eval 0.7.3, tasks/hrbench; VLMEvalKit, dataset/utils/hrbench.py",
        files={"hr_bench_4k.parquet": ROWS[:4], "hr_bench_8k.parquet": ROWS},
        replies=dict(zip("01234567", "ABCDAAAA", strict=True)),
        groups={"5": {"rotation": "1"}},
        protocols={
            "standard": Expected(
                prompts={
                    "1": f"@Which number?\n{OPTIONS}\n"
                    "Answer with the option's letter from the given choices directly."
                },
                **SCORED,
            ),
            "official": Expected(
                prompts={
                    "1": f"@Question: Which number?\nOptions:\n{OPTIONS}\n"
                    "Please select the correct answer from the options above. \n"
                },
                **SCORED,
            ),
        },
    )
]
