from tests.support.examples import Example, Expected
from tests.support.video_examples import FIRST, MIDDLE, ONE_FRAME, zip_of


def files(colours, answer):
    lines = "".join(f"\n({a}) {colour}" for a, colour in zip("ABCDEF", colours, strict=False))
    rows = [
        {
            "video_name": f"{task}_1.mp4",
            "duration": 400.0,
            "question": f"Which hat is worn in scene {n}?{lines}\n",
            "candidates": colours,
            "answer": answer,
            "task_type": task,
            "question_id": f"Q{n}",
        }
        for n, task in enumerate(["ego", "ego", "count"])
    ]
    videos = zip_of("ego_1.mp4", "count_1.mp4")
    return {"mlvu/test-00000-of-00001.parquet": rows, "video_part_1.zip": videos}


QUESTION, OPTIONS = "Which hat is worn in scene 0?", "(A) Red\n(B) Blue\n(C) Green\n(D) None"
PROMPT = f"{MIDDLE}Question: {QUESTION}\nOptions:\n{OPTIONS}\nOnly give the best option."
SYSTEM = (
    "Carefully watch this video and pay attention to every detail. Based on your observations, "
    "select the best option that accurately addresses the question.\n"
)
SCORES, METRICS = {"0": 1, "1": 0, "2": 1}, {"m-avg": 75, "accuracy": 66.67}
SOURCE = "JUNJIE99/MLVU, choice_bench.py; lmms-eval 0.7.3, tasks/mlvu; VLMEvalKit, mlvu.py"

EXAMPLES = [
    Example(
        benchmark="mlvu",
        source=SOURCE,
        files=files(["Red", "Blue", "Green", "None"], "B"),
        replies={"0": "B) Blue", "1": "(C)", "2": "B. Blue"},
        options=ONE_FRAME,
        protocols={
            "standard": Expected(prompts={"0": PROMPT}, scores=SCORES, metrics=METRICS),
            "official": Expected(
                prompts={"0": SYSTEM + PROMPT}, scores=SCORES | {"2": 0}, metrics={"m-avg": 25}
            ),
            "lmms-eval": Expected(
                prompts={
                    "0": f"{FIRST}{QUESTION}\n{OPTIONS}\nOnly give the best option.\nBest option: ("
                },
                scores=SCORES,
                metrics=METRICS,
            ),
        },
    ),
    Example(
        benchmark="mlvu",
        split="test",
        source=SOURCE,
        files=files(["Red", "Blue", "Green", "None", "Grey", "Pink"], "F"),
        replies={"0": "(F)", "1": "(E)", "2": "F"},
        options=ONE_FRAME,
        protocols={
            "standard": Expected(
                prompts={"0": PROMPT.replace("None", "None\n(E) Grey\n(F) Pink")},
                scores=SCORES,
                metrics=METRICS,
            )
        },
    ),
]
