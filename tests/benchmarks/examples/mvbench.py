from tests.support.examples import Example, Expected
from tests.support.video_examples import MIDDLE, ONE_FRAME, video

FILES = {
    "json/action_antonym.json": [
        {"video": "7.mp4", "question": q, "candidates": ["Not sure", "Lift"], "answer": "Lift"}
        for q in ("What is done first?", "What is done last?")
    ],
    "json/character_order.json": [
        {"video": "v_1.mp4", "question": "Which letter?", "candidates": ["B", "A"], "answer": "A"}
    ],
    "ssv2_video_mp4/7.mp4": video,
    "perception/videos/v_1.mp4": video,
}
PROMPT = (
    f"{MIDDLE}Question: What is done first?\nOptions:\n(A) Not sure\n(B) Lift\n"
    "Only give the best option."
)
SYSTEM = (
    "Carefully watch the video and pay attention to the cause and sequence of events, the detail "
    "and movement of objects, and the action and pose of persons. Based on your observations, "
    "select the best option that accurately addresses the question.\n"
)
IDS = ("action_antonym/0", "action_antonym/1", "character_order/0")

EXAMPLES = [
    Example(
        benchmark="mvbench",
        source="lmms-eval 0.7.3, tasks/mvbench; evalscope 1.14.1; VLMEvalKit, mvbench.py",
        files=FILES,
        replies=dict(zip(IDS, ["(A) Not sure", "The answer is (B).", "(B) A"], strict=True)),
        options=ONE_FRAME,
        groups={IDS[2]: {"task": "character_order"}},
        protocols={
            "standard": Expected(
                prompts={IDS[0]: PROMPT},
                scores=dict(zip(IDS, [0, 1, 1], strict=True)),
                metrics={"accuracy": 75},
            ),
            "official": Expected(
                prompts={IDS[0]: f"{SYSTEM}\n{PROMPT}"},
                scores=dict(zip(IDS, [0, 0, 1], strict=True)),
                metrics={"accuracy": 50},
            ),
        },
    )
]
