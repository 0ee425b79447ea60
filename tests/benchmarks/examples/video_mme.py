from tests.support.examples import SECRET, Example, Expected
from tests.support.video_examples import FIRST, MIDDLE, ONE_FRAME, zip_of

OPTIONS = ["A. Apples.", "B. Candles.", "C. Berries.", "D. The same."]
ROWS = [
    {
        "video_id": f"00{n}",
        "duration": duration,
        "domain": "Knowledge",
        "sub_category": "Geography",
        "url": SECRET,
        "videoID": video,
        "question_id": f"00{n}-1",
        "task_type": "Counting Problem",
        "question": f"What is on shelf {n}?",
        "options": OPTIONS,
        "answer": "C",
    }
    for n, duration, video in [(1, "short", "aB-1"), (2, "short", "aB-1"), (3, "long", "Ab-1")]
]
SRT = '1\n00:00:00,500 --> 00:00:01,500\n<font color="white" size=".72c">Look here</font>\n'
FILES = {
    "videomme/test-00000-of-00001.parquet": ROWS,
    "videos_chunked_01.zip": zip_of("data/aB-1.mp4", "data/Ab-1.MP4"),
    "subtitle.zip": zip_of(**{"subtitle/aB-1.srt": SRT}),
}
REPLIES = {"001-1": "C", "002-1": "Based on the video, the answer is C.", "003-1": "Best option: A"}
SELECT = "Select the best answer to the following multiple-choice question based on the video"
ASKED = (
    ". Respond with only the letter (A, B, C, or D) of the correct option.\n"
    "What is on shelf 1?\nA. Apples.\nB. Candles.\nC. Berries.\nD. The same.\n"
)
PROMPT = f"{SELECT}{ASKED}The best answer is:"
SCORES = {"001-1": 1, "002-1": 1, "003-1": 0}
METRICS = {"accuracy": 66.67, "short": 100, "long": 0}
SOURCE = "BradyFU/Video-MME, README; lmms-eval 0.7.3, tasks/videomme; VLMEvalKit, videomme.py"

EXAMPLES = [
    Example(
        benchmark="video-mme",
        source=SOURCE,
        files=FILES,
        replies=REPLIES,
        options=ONE_FRAME,
        groups={"003-1": {"duration": "long", "task_type": "Counting Problem"}},
        protocols={
            "standard": Expected(
                prompts={"001-1": MIDDLE + PROMPT}, scores=SCORES, metrics=METRICS
            ),
            "official": Expected(
                prompts={"001-1": MIDDLE + PROMPT},
                scores=SCORES | {"002-1": 0},
                metrics={"accuracy": 33.33},
            ),
            "lmms-eval": Expected(
                prompts={
                    "001-1": f"{FIRST}{SELECT} and the subtitles{ASKED}\n"
                    "Answer with the option's letter from the given choices directly."
                },
                scores=SCORES,
                metrics=METRICS,
            ),
        },
    ),
    Example(
        benchmark="video-mme",
        split="test",
        source=SOURCE,
        files=FILES,
        replies=REPLIES,
        options=ONE_FRAME | {"subtitles": True},
        protocols={
            "standard": Expected(
                prompts={
                    "001-1": f"{MIDDLE}\nSubtitles:\n[0.5 s] Look here\n\n{PROMPT}",
                    "003-1": MIDDLE + PROMPT.replace("shelf 1", "shelf 3"),
                },
                scores=SCORES,
                metrics=METRICS,
            )
        },
    ),
]
