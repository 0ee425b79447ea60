from tests.support.examples import SECRET, Example, Expected
from tests.support.video_examples import MIDDLE, ONE_FRAME, video


def row(number, subject, question, options, answer):
    return {
        "id": f"validation_{number}",
        "video": f"https://example.org/MMVU/resolve/main/videos/{subject}/0.mp4",
        "question_type": "multiple-choice" if options else "open-ended",
        "metadata": {"subject": subject, "rationale": SECRET},
        "question": question,
        "choices": dict(zip("ABCDE", options or [""] * 5, strict=True)),
        "answer": answer,
    }


FILES = {
    "validation.json": [
        row(0, "Art", "Which shot is it?", [], "Tracking shot"),
        row(1, "Chemistry", "How many grams?", ["1.0", "2.0", "3.0", "4.0", "5.0"], "E"),
        row(2, "Art", "Which cut is it?", [], "Jump cut"),
    ],
    "videos/Art/0.mp4": video,
    "videos/Chemistry/0.mp4": video,
}
OPEN = f"{MIDDLE}Question: Which shot is it?\n\n"
CHOICE = f"{MIDDLE}Question: How many grams?\nA: 1.0\nB: 2.0\nC: 3.0\nD: 4.0\nE: 5.0\n\n"
DIRECT = "Do not generate any intermediate reasoning process. "
MARKS = {
    "scores": {"validation_0": 1, "validation_1": 1, "validation_2": 0},
    "metrics": {"accuracy": 66.67, "multiple-choice": 100, "open-ended": 50, "match": 33.33},
}

EXAMPLES = [
    Example(
        benchmark="mmvu",
        source="yale-nlp/MMVU, data/validation.json and utils; lmms-eval 0.7.3, tasks/mmvu",
        files=FILES,
        replies={"validation_0": "A dolly move", "validation_1": "E", "validation_2": "A fade"},
        judge={"dolly": "Verdict: right", "grams": "Verdict: right", "fade": "Verdict: wrong"},
        options=ONE_FRAME,
        groups={"validation_1": {"subject": "Chemistry"}},
        protocols={
            "standard": Expected(
                prompts={
                    "validation_0": f"{OPEN}{DIRECT}Directly output the final short answer.",
                    "validation_1": f"{CHOICE}{DIRECT}"
                    "Answer directly with the option letter from the given choices.",
                },
                **MARKS,
            ),
            "official": Expected(
                prompts={
                    "validation_1": f"{CHOICE}Answer the given multiple-choice question step by "
                    "step. Begin by explaining your reasoning process clearly. Conclude by stating "
                    "the final answer using the following format: 'Therefore, the final answer is: "
                    "$LETTER' (without quotes), where $LETTER is one of the options. Think step by "
                    "step before answering."
                },
                **MARKS,
            ),
        },
    )
]
