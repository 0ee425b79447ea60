from tests.support.examples import BLUE, RED, SECRET, Example, Expected

OPTIONS = str([f"{SECRET} {number}" for number in range(10)])
ROWS = [
    {"id": "test_Art_1", "image": RED, "options": OPTIONS, "answer": "J", "subject": "Art"},
    {"id": "test_Math_2", "image": BLUE, "options": OPTIONS, "answer": "B", "subject": "Math"},
]
DIRECT = "@Answer with the option letter from the given choices directly."
LAST_LINE = (
    " The last line of your response should be of the following format: 'Answer: $LETTER' "
    "(without quotes) where LETTER is one of options."
)
PROMPTS = {
    "standard official": DIRECT + LAST_LINE,
    "official-cot": "@Write out the multiple-choice question in the image and then solve it."
    f"{LAST_LINE} Think step by step before answering.",
    "lmms-eval": DIRECT,
}

EXAMPLES = [
    Example(
        benchmark="mmmu-pro",
        split="vision",
        source="MMMU, mmmu-pro/prompts.yaml; lmms-eval 0.7.3, tasks/mmmu_pro",
        files={"vision/test-00000-of-00001.parquet": ROWS},
        replies={"test_Art_1": "Answer: J", "test_Math_2": "Answer: C"},
        groups={"test_Math_2": {"discipline": "Science"}},
        protocols={
            names: Expected(
                prompts={"test_Art_1": prompt},
                scores={"test_Art_1": 1, "test_Math_2": 0},
                metrics={"accuracy": 50},
            )
            for names, prompt in PROMPTS.items()
        },
    )
]
