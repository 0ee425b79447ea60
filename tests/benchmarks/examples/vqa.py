from tests.support.examples import BLUE, RED, SECRET, Example, Expected

SHORT = "Answer the question using a single word or phrase."
UNSURE = "When the provided information is insufficient, respond with 'Unanswerable'."


def people(*answers):
    return [
        {"answer": answer, "answer_confidence": "yes", "answer_id": number}
        for number, answer in enumerate(answers, 1)
    ]


VQAV2 = [
    {"question_id": 262148000, "question": "Where?", "answers": people(*["down"] * 8, "up", "up")},
    {"question_id": 262148001, "question": "How many?", "answers": people(*["2"] * 10)},
]
VIZWIZ = [
    {"question": "what is THIS?", "answers": ["unanswerable"] * 9 + ["tin"]},
    {"question": "Which colour?", "answers": ["blue"] * 9 + ["unanswerable"]},
]
ASKED = {"262148000": f"@Where?\n{SHORT}"}
FIRST, SECOND = "VizWiz_val_00000000", "VizWiz_val_00000001"
WHOLE_REPLY = {"scores": {FIRST: 0, SECOND: 0.3}, "metrics": {"accuracy": 15}}

EXAMPLES = [
    Example(
        benchmark="vqav2",
        source="lmms-eval 0.7.3, tasks/vqav2; evalscope 1.14.1, _meta/vqav2.json",
        files={
            "data/validation-00000-of-00001.parquet": [
                row | {"image": RED, "answer_type": "other", "multiple_choice_answer": SECRET}
                for row in VQAV2
            ]
        },
        replies={"262148000": "Up.", "262148001": "The answer is two."},
        groups={"262148000": {"answer_type": "other"}},
        protocols={
            "standard": Expected(
                prompts=ASKED, scores={"262148000": 0.6, "262148001": 1}, metrics={"accuracy": 80}
            ),
            "official lmms-eval": Expected(
                prompts=ASKED, scores={"262148000": 0.6, "262148001": 0}, metrics={"accuracy": 30}
            ),
        },
        submission='"question_id": 262148000',
    ),
    Example(
        benchmark="vizwiz",
        source="lmms-eval 0.7.3, tasks/vizwiz_vqa",
        files={
            "data/val-00000-of-00001.parquet": [
                row | {"question_id": id_, "image": BLUE, "category": "other"}
                for row, id_ in zip(VIZWIZ, (FIRST, SECOND), strict=True)
            ]
        },
        replies={FIRST: "That cannot be determined from the photo.", SECOND: "Unanswerable"},
        groups={FIRST: {"answer_type": "other"}},
        protocols={
            "standard": Expected(
                prompts={FIRST: f"@what is THIS?\n{UNSURE}\n{SHORT}"},
                scores={FIRST: 1, SECOND: 0.3},
                metrics={"accuracy": 65},
            ),
            "official": Expected(
                prompts={FIRST: f"@what is THIS?\n{UNSURE}\n{SHORT}"}, **WHOLE_REPLY
            ),
            "lmms-eval": Expected(
                prompts={FIRST: f"@What is this?\n{UNSURE}\n{SHORT}"}, **WHOLE_REPLY
            ),
        },
        submission=f'"image": "{FIRST}.jpg"',
    ),
]
