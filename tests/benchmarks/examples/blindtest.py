from tests.support.examples import BLUE, RED, SECRET, Example, Expected

GRID = "Count the number of rows and columns. For example, rows={5} columns={6}"
PAIR = "How many rows and columns are in the table? Answer in a pair (row,column), e.g., (5,6)."
CIRCLED = "Which letter is being circled? Please provide your answer in curly brackets, e.g. {a}"
CASES = [  # The task, picture, question, gold answer, reply and score.
    ("Counting Grid - Blank Grids", RED, GRID, "3,4", "rows={3} columns={4}", 1),
    ("Counting Grid - Blank Grids", BLUE, GRID, "10,9", "It has 10 rows and 9 columns.", 1),
    ("Counting Grid - Word Grids", RED, PAIR, "3,4", "(4, 3)", 0),
    ("Counting Grid - Word Grids", BLUE, PAIR, "9,1", "(9,10)", 0),
    ("Circled Letter", RED, CIRCLED, "a", "The circled letter is {A}.", 1),
    ("Circled Letter", BLUE, CIRCLED, "t", 'The letter "k" is circled.', 0),
    ("Nested Squares", RED, "Count the squares, e.g. {3}.", "4", "1 outer and 3 inner: {4}", 1),
    ("Touching Circles", RED, "Are they touching? Answer with Yes/No.", "No", "No.", 1),
]

EXAMPLES = [
    Example(
        benchmark="blindtest",
        source="lmms-eval 0.7.3, tasks/vlmsareblind",
        files={
            "data/valid-00000-of-00001.parquet": [
                {"task": t, "image": image, "prompt": text, "groundtruth": gold, "metadata": SECRET}
                for t, image, text, gold, _, _ in CASES
            ]
        },
        replies={str(number): case[4] for number, case in enumerate(CASES, 1)},
        groups={"3": {"task": "Counting Grid"}},
        protocols={
            "standard official": Expected(
                prompts={"1": f"@{GRID}"},
                scores={str(number): case[5] for number, case in enumerate(CASES, 1)},
                metrics={"accuracy": 75, "micro": 62.5},
            )
        },
    )
]
