from tests.support.examples import BLUE, RED, Example, Expected

SEEDS = [
    ("What is the period?", "float", ("3.1416", "2.0")),
    ("Is it even? choice: (A) Yes (B) No", "multiple choice", ("A", "B")),
    ("Which colour is longest?", "text", ("red", "blue")),
]
ROWS = [
    {
        "id": str(seed),
        "question": question,
        "decoded_image": picture,
        "ground_truth": answers[variant],
        "answer_type": answer_type,
        "subject": "analytic geometry",
        "knowledge_level": "high school",
    }
    for variant, picture in enumerate((RED, BLUE))
    for seed, (question, answer_type, answers) in enumerate(SEEDS, 1)
]
GUIDE = (
    "\n### Response Format\nAnswer Instruction Please provide an answer to the question outlined "
    "above. Your response should adhere to the following JSON format, which includes two keys: "
    "'solution' and 'short answer'. \n# The 'solution' key can contain reasoning steps needed to "
    "solve the question.\n# The 'short answer' key should only provide a concise response. If the "
    "problem is a multiple choice problem, just provide the corresponing choice option, \nsuch as "
    "'A', 'B', 'C', or 'D'. If the answer is a numerical value, format it as a three-digit "
    "floating-point number.  \n\nExample of expected JSON response format:\n\n"
    '{\n    "solution": "[Detailed step-by-step explanation]",\n'
    '    "short answer": "[Concise Answer]"\n}'
)
SCORES = {"1_1": 1, "1_2": 0, "2_1": 1, "2_2": 1, "3_1": 1, "3_2": 1}

EXAMPLES = [
    Example(
        benchmark="dynamath",
        source="DynaMath, evaluation/gpt4o; VLMEvalKit, dynamath.py; lmms-eval 0.7.3",
        files={"data/test-00000-of-00001.parquet": ROWS},
        replies={
            "1_1": '{"solution": "It is \\pi, not 2.", "short answer": "3.142"}',
            "1_2": '{"solution": "About 2.0.", "short answer": 2.002}',
            "2_1": '{"solution": "Not B.", "short answer": "A"}',
            "2_2": "Answer: B",
            "3_1": '{"short answer": "red"}',
            "3_2": '```json\n{"short answer": "blue"}\n```',
        },
        groups={"1_1": {"subject": "analytic geometry", "knowledge_level": "high school"}},
        protocols={
            "standard": Expected(
                prompts={
                    "1_1": "@What is the period?\nThink step by step. Then end with a line of the "
                    'form "Answer: X". Give numbers to three decimal places.'
                },
                scores=SCORES,
                metrics={"accuracy": 83.33, "worst": 66.67},
            ),
            "official": Expected(
                prompts={
                    "1_1": "@## Question\nWhat is the period?"
                    f"Please answer in a floating-point number.{GUIDE}",
                    "2_1": f"@## Question\nIs it even? choice: (A) Yes (B) No{GUIDE}",
                },
                scores=SCORES | {"2_2": 0},
                metrics={"accuracy": 66.67, "worst": 33.33},
            ),
        },
    )
]
