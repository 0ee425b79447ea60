from tests.support.examples import SECRET, Example, Expected
from tests.support.video_examples import FIRST, MIDDLE, ONE_FRAME, tar_of

OPTIONS = ["A cup", "A key", "A pen", "A map"]
ROWS = [
    {
        "video_id": "v1",
        "id": f"v1_{n}",
        "video_path": "v1.mp4",
        "subtitle_path": subtitles,
        "question": f"What lies on desk {n}?",
        "position": SECRET,
        "duration": 3.0,
        "duration_group": 15,
        "question_category": "T2O",
        "level": "L1-Perception",
        "starting_timestamp_for_subtitles": 60,
    }
    for n, subtitles in enumerate(["v1_en.json", "v2_en.json"])
]
COLUMNS = {f"option{n}": text for n, text in enumerate([*OPTIONS, "N/A"])}
FILES = {
    "validation-00000-of-00001.parquet": [row | COLUMNS | {"correct_choice": 1} for row in ROWS],
    "lvb_test_wo_gt.json": [row | {"candidates": OPTIONS} for row in ROWS],
    "videos.tar.part.aa": tar_of("videos/v1.mp4"),
    "subtitles/v1_en.json": [
        {"start": "00:00:00.500", "end": "00:00:01.500", "line": "Before the clip"},
        {"start": "00:01:01.200", "end": "00:01:01.400", "line": "A short\nline"},
    ],
    "subtitles/v2_en.json": [{"timestamp": [60.5, None], "text": " To the end"}],
}
ASKED = (
    "What lies on desk {}?\nA. A cup\nB. A key\nC. A pen\nD. A map\n"
    "Answer with the option's letter from the given choices directly."
)
PROMPTS = {
    "v1_0": f"{MIDDLE}\nSubtitles:\n[0.8 s] A short line\n\nQuestion: {ASKED.format(0)}",
    "v1_1": f"{MIDDLE}\nSubtitles:\n[0.5 s] To the end\n\nQuestion: {ASKED.format(1)}",
}
COMMON = {
    "benchmark": "longvideobench",
    "source": "longvideobench/LongVideoBench, its loader; lmms-eval 0.7.3, tasks/longvideobench",
    "files": FILES,
    "replies": {"v1_0": "B. A key", "v1_1": "Clearly the answer is B."},
    "options": ONE_FRAME,
}
BY_CAPITAL = {"scores": {"v1_0": 1, "v1_1": 0}, "metrics": {"accuracy": 50}}

EXAMPLES = [
    Example(
        **COMMON,
        groups={"v1_0": {"duration_group": "15", "question_category": "T2O"}},
        protocols={
            "standard": Expected(
                prompts=PROMPTS, scores={"v1_0": 1, "v1_1": 1}, metrics={"accuracy": 100}
            ),
            "official": Expected(prompts=PROMPTS, **BY_CAPITAL),
            "lmms-eval": Expected(prompts={"v1_0": f"{FIRST}{ASKED.format(0)}\n"}, **BY_CAPITAL),
        },
    ),
    Example(
        **COMMON,
        split="test",
        submission='"v1_1": "B"',
        protocols={
            "standard": Expected(
                prompts=PROMPTS, scores={"v1_0": None, "v1_1": None}, metrics={"accuracy": None}
            )
        },
    ),
]
