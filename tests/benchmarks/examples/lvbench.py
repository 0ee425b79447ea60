from tests.support.examples import SECRET, Example, Expected
from tests.support.video_examples import FIRST, MIDDLE, ONE_FRAME, zip_of

OPTIONS = "\n(A) 1636\n(B) 1366\n(C) 1363\n(D) 1633"
ROWS = [
    {
        "video_path": "xY_z.mp4",
        "key": "xY_z",
        "type": "cartoon",
        "uid": uid,
        "question": f"Which year is shown {when}?{OPTIONS}",
        "answer": "D",
        "question_type": ["reasoning", "temporal grounding"],
        "time_reference": SECRET,
    }
    for uid, when in [("55", "first"), ("56", "last")]
]
PROMPT = f"Which year is shown first?{OPTIONS}\nAnswer the question with the option letter"

EXAMPLES = [
    Example(
        benchmark="lvbench",
        source="THUDM/LVBench, compute_accuracy.py; lmms-eval 0.7.3, tasks/lvbench",
        files={
            "data/train-00000-of-00001.parquet": ROWS,
            "video_chunks/videos_chunk_001.zip": zip_of("xY_z.mp4"),
        },
        replies={"55": "(D) 1633", "56": "A"},
        options=ONE_FRAME,
        groups={"55": {"question_type": "reasoning temporal grounding", "type": "cartoon"}},
        submission='"55": "D"',
        protocols={
            names: Expected(
                prompts={"55": frame + PROMPT}, scores={"55": 1, "56": 0}, metrics={"accuracy": 50}
            )
            for names, frame in [("standard official", MIDDLE), ("lmms-eval", FIRST)]
        },
    )
]
