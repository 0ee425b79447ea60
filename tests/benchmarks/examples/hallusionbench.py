from tests.support.examples import BLUE, RED, SECRET, Example, Expected


def row(subcategory, figure, question, answer):
    return {
        "category": "VD",
        "subcategory": subcategory,
        "visual_input": str(figure + 1),
        "set_id": "0",
        "figure_id": str(figure),
        "question_id": str(question),
        "question": f"Is {subcategory} claim {question} true?",
        "gt_answer_details": SECRET,
        "gt_answer": answer,
        "filename": f"./VD/{subcategory}/0_{figure}.png",
        "image": (RED, BLUE)[figure],
    }


ROWS = [row("math", f, q, "1" if f else "0") for f in range(2) for q in range(3)]
REPLIES = {
    "VD_math_1_0_0_0": "No.",
    "VD_math_1_0_0_1": "No",
    "VD_math_1_0_0_2": "NO",
    "VD_math_2_0_1_0": "Yes",
    "VD_math_2_0_1_1": "No",
    "VD_math_2_0_1_2": "No",
    "VD_ocr_1_0_0_0": "Yes, it is.",
}
# Right: 5 of 7 items, 2 of 3 figures, and 2 of 4 questions.
METRICS = {"overall": 62.70, "aAcc": 71.43, "fAcc": 66.67, "qAcc": 50}

EXAMPLES = [
    Example(
        benchmark="hallusionbench",
        source="VLMEvalKit, utils/yorn.py; lmms-eval 0.7.3, tasks/hallusion_bench; EvalScope",
        files={"data/image-00000-of-00001.parquet": [*ROWS, row("ocr", 0, 0, "1")]},
        replies=REPLIES,
        groups={"VD_ocr_1_0_0_0": {"category": "VD", "subcategory": "VD_ocr"}},
        protocols={
            names: Expected(
                prompts={"VD_ocr_1_0_0_0": f"@Is ocr claim 0 true?{instruction}"},
                scores=dict.fromkeys(REPLIES, 1) | {"VD_math_2_0_1_1": 0, "VD_math_2_0_1_2": 0},
                metrics=METRICS,
            )
            for names, instruction in {
                "standard": "\nPlease answer YES or NO without an explanation.",
                "official vlmevalkit": "",
            }.items()
        },
    )
]
