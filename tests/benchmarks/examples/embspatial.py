from tests.support.examples import BLUE, RED, SECRET, Example, Expected

ROW = {
    "question": "Which is closest?",
    "answer_options": ["table", "towel", "door", "basket"],
    "relation": "close",
    "data_source": "mp3d",
    "objects": SECRET,
}

EXAMPLES = [
    Example(
        benchmark="embspatial",
        source="lmms-eval 0.7.3, tasks/embspatial; evalscope 1.14.1, emb_spatial_bench",
        files={
            "data/test-00000-of-00001.parquet": [
                ROW | {"question_id": "mp3d_0", "image": RED, "answer": 3},
                ROW | {"question_id": "mp3d_1", "image": BLUE, "answer": 0},
            ]
        },
        replies={"mp3d_0": "C", "mp3d_1": "A"},
        groups={"mp3d_0": {"relation": "close", "data_source": "mp3d"}},
        protocols={
            "standard official": Expected(
                prompts={
                    "mp3d_0": "@Which is closest?\nA. table\nB. towel\nC. door\nD. basket\n"
                    "Answer with the option's letter from the given choices directly."
                },
                scores={"mp3d_0": 0, "mp3d_1": 1},
                metrics={"accuracy": 50},
            )
        },
    )
]
