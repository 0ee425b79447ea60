from tests.support.examples import RED, Example, Expected
from tests.support.video_examples import FIRST, MIDDLE, ONE_FRAME, zip_of


def row(question, options, answer, id_="validation_Art_Theory_3"):
    form = "multiple-choice" if options else "open"
    columns = {"options": options, "answer": answer, "question_type": form}
    return {"id": id_, "question": question, **columns}


FILES = {
    "Perception/test-00000-of-00001.parquet": [
        row("What is drawn?", ["A. A box", "B. An arc"], "B")
    ],
    "Comprehension/test-00000-of-00001.parquet": [row("Why?", ["Light", "Shade"], "A")],
    "Adaptation/test-00000-of-00001.parquet": [
        row("Which style is <image 1>?", ["Gothic", "Pop"], "B") | {"image": RED},
        row("What is the rate?", [], "3.14", "test_Math_1") | {"image": RED},
    ],
    "Art.zip": zip_of("Art/validation_Art_Theory_3.mp4"),
    "Science.zip": zip_of("Science/test_Math_1.mp4"),
}
SEEN, WHY, STYLE = (
    f"{track}/validation_Art_Theory_3" for track in ("Perception", "Comprehension", "Adaptation")
)
RATE = "Adaptation/test_Math_1"
APPLY = (
    "You should watch and learn the video content. Then apply what you learned to answer the "
    "following {} question. The image for this question is at the end of the video.\n"
)
PROMPTS = {
    SEEN: "What is drawn?\nA. A box\nB. An arc\n"
    "Please ignore the Quiz question in last frame of the video.",
    STYLE: APPLY.format("multi-choice") + "Which style is <image 1>?\nA. Gothic\nB. Pop",
    RATE: APPLY.format("open-ended") + "What is the rate?",
}

EXAMPLES = [
    Example(
        benchmark="video-mmmu",
        source="EvolvingLMMs-Lab/VideoMMMU; lmms-eval 0.7.3, tasks/videommmu; VLMEvalKit",
        files=FILES,
        replies={SEEN: "B. An arc", WHY: "B", STYLE: "A", RATE: "So the answer is 3.1416."},
        options=ONE_FRAME,
        groups={RATE: {"track": "Adaptation", "discipline": "Science", "subject": "Math"}},
        protocols={
            name: Expected(
                prompts={id_: frame + prompt for id_, prompt in PROMPTS.items()},
                scores={SEEN: 1, WHY: 0, STYLE: 0, RATE: 1},
                metrics={"accuracy": 50, "perception": 100, "comprehension": 0, "adaptation": 50},
            )
            for name, frame in [("standard", MIDDLE), ("official", FIRST)]
        },
    )
]
