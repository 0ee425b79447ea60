from tests.support.examples import SECRET, Example, Expected
from tests.support.video_examples import MIDDLE, ONE_FRAME, zip_of

CHOICES = "\nA. leftwards\nB. rightwards\nC.upwards"
CAPTIONS = "\nOption 1: A kite rises.\nOption 2: A kite falls."
SENTENCES = "\nSentence A: A kite rises.\nSentence B: A kite falls."
ASKED = {
    "multi-choice": [(f"Where does {it} go?{CHOICES}", "B. rightwards") for it in ("it", "she")],
    "yes_no": [("Does it rise?", "yes"), ("Does it fall?", "no")],
    "caption_matching": [
        (f"Which fits?{CAPTIONS}", "Option 2: A kite falls."),
        (f"Which is better?{SENTENCES}", "Sentence A: A kite rises."),
    ],
    "captioning": [(f"Write caption {n}.\nGenerated Caption:", SECRET) for n in (1, 2)],
}
JUDGED_BY = {"mc_question": f"Where does it go?{CHOICES}", "mc_answer": "B. rightwards"}
FILES = {
    f"{config}/test-00000-of-00001.parquet": [
        {"video_id": "12_reverse", "question": question, "answer": answer, "dim": "direction"}
        | (JUDGED_BY if config == "captioning" else {})
        for question, answer in asked
    ]
    for config, asked in ASKED.items()
} | {"tempcompass_videos.zip": zip_of("videos/12_reverse.mp4")}
ONE, TWO = "12_reverse/direction/0", "12_reverse/direction/1"
BEST = "\nPlease directly give the best option:"


def example(split, replies, protocols, benchmark="tempcompass", **more):
    return Example(
        benchmark=benchmark,
        split=split,
        source="llyx97/TempCompass; lmms-eval 0.7.3, tasks/tempcompass; VLMEvalKit",
        files=FILES,
        replies=dict(zip((ONE, TWO), replies, strict=True)),
        options=ONE_FRAME,
        groups={ONE: {"dim": "direction"}},
        protocols={
            names: Expected(
                prompts={ONE: MIDDLE + prompt},
                scores={ONE: 1, TWO: second},
                metrics={"accuracy": 50 + 50 * second, **metrics},
            )
            for names, (prompt, second, metrics) in protocols.items()
        },
        **more,
    )


EXAMPLES = [
    example(
        "multi-choice",
        ["B) rightwards", "A. leftwards"],
        {"standard": (f"Where does it go?{CHOICES.replace('C.', 'C. ')}{BEST}", 0, {})},
    ),
    example(
        "multi-choice",
        ["B) rightwards", "**B. rightwards**"],
        {"official": (f"Where does it go?{CHOICES}{BEST}", 1, {"match": 50})},
        judge={"**B.": "Verdict: right"},
    ),
    example(
        "yes-no",
        ["Yes, it does.", "yes"],
        {"standard official": ("Does it rise?\nPlease answer yes or no:", 0, {})},
    ),
    example(
        "caption-matching",
        ["Option 2", "Sentence B: A kite falls."],
        {
            "standard": (f"Which fits?\nA. A kite rises.\nB. A kite falls.{BEST}", 0, {}),
            "official": (f"Which fits?{CAPTIONS}{BEST}", 0, {}),
        },
    ),
    example(
        None,
        ["A kite drifts to the right.", "A kite in the sky."],
        {"standard official": ("Write caption 1.\nGenerated Caption:", 0, {})},
        benchmark="tempcompass-captioning",
        judge={"drifts": "Verdict: right", "in the sky": "Verdict: wrong"},
    ),
]
