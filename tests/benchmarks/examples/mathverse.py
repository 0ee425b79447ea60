from tests.support.examples import BLUE, RED, SECRET, Example, Expected


def row(index, version, question, whole, answer, form, picture):
    return {
        "sample_index": str(index),
        "problem_index": "1" if form == "multi-choice" else "2",
        "problem_version": version,
        "question": question,
        "image": picture,
        "answer": answer,
        "question_type": form,
        "metadata": {"source": SECRET, "subject": "Plane Geometry", "subfield": "Angle"},
        "query_wo": f"Answer directly.\n{question}".strip(),
        "query_cot": f"Reason first.\n{question}".strip(),
        "question_for_eval": whole,
    }


ANGLE = "Find the angle.\nChoices:\nA:40°\nB:60°"
ROWS = [
    row(1, "Text Dominant", ANGLE, ANGLE, "B", "multi-choice", RED),
    row(5, "Vision Only", "", ANGLE, "B", "multi-choice", BLUE),
    row(6, "Text Lite", "Find the range.", "Find the range.", "all reals", "free-form", RED),
]

EXAMPLES = [
    Example(
        benchmark="mathverse",
        source="MathVerse, output_templates/; lmms-eval 0.7.3, tasks/mathverse; EvalScope",
        files={"testmini.parquet": ROWS},
        replies={"1": "The answer is 60°.", "5": "A", "6": "Any number at all"},
        judge={
            "The answer is 60°.": "Verdict: right",
            'B:60°\\nAnswer: B"\nReply: "A"': "Verdict: wrong",
            "Any number at all": "Verdict: right",
        },
        groups={"5": {"version": "Vision Only", "subfield": "Angle"}},
        protocols={
            name: Expected(
                prompts={"1": f"@{request}\n{ANGLE}", "5": f"@{request}"},
                scores={"1": 1, "5": 0, "6": 1},
                metrics={"accuracy": 66.67, "vision-only": 0, "match": 33.33},
            )
            for name, request in {
                "standard": "Reason first.",
                "official": "Answer directly.",
            }.items()
        },
    )
]
