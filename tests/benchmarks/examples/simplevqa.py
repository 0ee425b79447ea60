from base64 import b64encode

from tests.support.examples import SECRET, Example, Expected, png


def row(data_id, question, answer, language):
    return {
        "data_id": data_id,
        "image": b64encode(png("red")).decode(),
        "image_description": SECRET,
        "question": question,
        "answer": answer,
        "original_category": "Geography",
        "language": language,
        "atomic_fact": SECRET,
    }


ROWS = [
    row(0, "这是哪座城市？", "北京", "CN"),
    row(1, "Which river is this?", "Nile", "EN"),
    row(2, "When was it built?", "1889", "EN"),
]

EXAMPLES = [
    Example(
        benchmark="simplevqa",
        source="SimpleVQA, simpleVQA_eval.py; EvalScope 1.14.1, simple_vqa; lmms-eval 0.7.3",
        files={"test.parquet": ROWS},
        replies={"0": "Peking", "1": "The Nile.", "2": "I don't know."},
        judge={"Peking": "Verdict: right", "The Nile.": "right", "don't know": "Verdict: wrong"},
        groups={"0": {"language": "CN", "category": "Geography"}},
        protocols={
            "standard official": Expected(
                prompts={"1": "@Which river is this?"},
                scores={"0": 1, "1": 1, "2": 0},
                metrics={"accuracy": 66.67, "match": 33.33},
            )
        },
    )
]
