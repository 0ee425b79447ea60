from tests.support.examples import Example, Expected
from tests.support.video_examples import FIRST, MIDDLE, ONE_FRAME, zip_of

SIDES = ["A. left", "B. right"]
ASKED = [
    ("object_counting", None, "4", "4"),
    ("object_abs_distance", None, "2.0", "2.44"),  # 22% off meets 25% to 50%.
    ("room_size_estimation", None, "1100", "About 1,200 square meters."),  # 9%: all but 5%.
    ("object_rel_direction_easy", SIDES, "B", "B. right"),
    ("object_rel_direction_easy", SIDES, "B", "b"),
    ("object_rel_direction_hard", SIDES, "B", "A"),
]
ROWS = [
    {
        "id": n,
        "dataset": "scannet",
        "scene_name": "scene0011_00",
        "question_type": type_,
        "question": f"Question {n}?",
        "ground_truth": answer,
        "options": options,
    }
    for n, (type_, options, answer, _) in enumerate(ASKED)
]
PROMPTS = {
    "0": "Question 0?\nPlease answer the question using a single word or phrase.",
    "3": "Question 3?\nOptions:\nA. left\nB. right\n"
    "Answer with the option's letter from the given choices directly.",
}

EXAMPLES = [
    Example(
        benchmark="vsi-bench",
        source="vision-x-nyu/thinking-in-space, tasks/vsibench; lmms-eval 0.7.3",
        files={"test.jsonl": ROWS, "scannet.zip": zip_of("scannet/scene0011_00.mp4")},
        replies={str(n): asked[3] for n, asked in enumerate(ASKED)},
        options=ONE_FRAME,
        groups={"5": {"task": "object_rel_direction"}},
        protocols={
            name: Expected(
                prompts={
                    n: f"{frame}These are frames of a video.\n{p}" for n, p in PROMPTS.items()
                },
                scores={"0": 1, "1": 0.6, "2": room, "3": 1, "4": 1, "5": 0},
                metrics={"score": 100 * (1 + 0.6 + room + 0.5) / 4},
            )
            for name, frame, room in [("standard", MIDDLE, 0.9), ("official", FIRST, 0)]
        },
    )
]
