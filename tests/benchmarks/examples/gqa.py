from tests.support.examples import BLUE, RED, SECRET, Example, Expected

ROW = {"fullAnswer": SECRET, "types": {"structural": "query", "semantic": "attr", "detailed": "x"}}
ROWS = [
    {"id": "201307251", "imageId": "n161313", "question": "Is it overcast?", "answer": "no"},
    {"id": "201640614", "imageId": "n235859", "question": "Who is there?", "answer": "women"},
    {"id": "201640615", "imageId": "n161313", "question": "Who is there?", "answer": "men"},
]
PROMPTS = {"201307251": "@Is it overcast?\nAnswer the question using a single word or phrase."}

EXAMPLES = [
    Example(
        benchmark="gqa",
        source="lmms-eval 0.7.3, tasks/gqa",
        files={
            "testdev_balanced_instructions/testdev-00000-of-00001.parquet": [ROW | r for r in ROWS],
            "testdev_balanced_images/testdev-00000-of-00001.parquet": [
                {"id": "n235859", "image": BLUE},
                {"id": "n161313", "image": RED},
            ],
        },
        replies={"201307251": "No, it is sunny.", "201640614": "Women.", "201640615": "women"},
        groups={"201307251": {"structure": "query", "subject": "attr"}},
        protocols={
            "standard": Expected(
                prompts=PROMPTS,
                scores={"201307251": 1, "201640614": 1, "201640615": 0},
                metrics={"accuracy": 66.67},
            ),
            "official": Expected(
                prompts=PROMPTS,
                scores={"201307251": 0, "201640614": 1, "201640615": 0},
                metrics={"accuracy": 33.33},
            ),
        },
    )
]
