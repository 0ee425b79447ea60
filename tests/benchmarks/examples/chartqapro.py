from tests.support.examples import Example, Expected, png

CASES = [  # The type, questions, answers, year flags, reply, and scores by the two protocols.
    ("Factoid", ["How much?"], ["40%"], ["NO"], "41.9", 1, 1),
    ("Factoid", ["When?"], ["2019"], ["YES"], "2020", 0, 0),
    ("Factoid", ["Which years?"], ["[2019, 2021]"], ["YES"], "['2019', '2020']", 0.5, 0.5),
    (
        "Conversational",
        ["When?", "Where?"],
        ["2019", "Sweden."],
        ["YES", "NO"],
        "Swden",
        *[5 / 6] * 2,
    ),
    ("Multi Choice", ["Which? a) tea b) milk"], ["B"], ["NO"], "b) milk", 1, 0),
    ("Fact Checking", ["It rose."], ["True"], ["NO"], "true.", 1, 1),
    ("Hypothetical", ["And in 2050?"], ["Unanswerable"], ["NO"], "It cannot be determined.", 1, 0),
    ("Factoid", ["How far?"], ["12"], ["NO"], "The answer is 12 km.", 1, 0),
]
PROMPTS = {
    "4": """@Sales by country.
Question: When?
Answer: 2019
Question: Where?
Answer with a single word, number or phrase. Leave out units, but write a scale such as million \
or K as the chart does.
Write several answers as a list: ['...', '...']. If the picture doesn't tell, answer \
unanswerable.
Give the final answer only."""
}
ROW = {"image": png("red"), "Paragraph": "Sales by country."}
COLUMNS = ("Question Type", "Question", "Answer", "Year")

EXAMPLES = [
    Example(
        benchmark="chartqapro",
        source="vis-nlp/ChartQAPro, evaluate_predictions.py; lmms-eval 0.7.3, tasks/chartqapro",
        files={
            "data/test-00000-of-00001.parquet": [
                ROW | dict(zip(COLUMNS, case[:4], strict=True)) for case in CASES
            ]
        },
        replies={str(number): case[4] for number, case in enumerate(CASES, 1)},
        groups={"5": {"type": "Multi Choice"}},
        protocols={
            name: Expected(
                prompts=PROMPTS,
                scores={str(number): case[column] for number, case in enumerate(CASES, 1)},
                metrics={"accuracy": accuracy},
            )
            for name, column, accuracy in (("standard", 5, 79.17), ("official", 6, 41.67))
        },
    )
]
