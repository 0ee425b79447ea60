from tests.support.examples import BLUE, RED, SECRET, Example, Expected

OPTION = "A. 4;B. 3; 1; C. No correct answer"
# Which of each problem's steps are right, and last whether the whole is.
PROBLEMS = {
    "2steps_1": (1, 1, 1),
    "2steps_2": (1, 1, 0),
    "2steps_3": (0, 0, 1),
    "3steps_1": (1, 0, 0, 1),
    "3steps_2": (1, 1, 0, 0),
}
SCORES = {
    (problem, "multi" if step == len(rights) else step): right
    for problem, rights in PROBLEMS.items()
    for step, right in enumerate(rights, 1)
}
ROWS = [
    {
        "ID": problem,
        "split": "testmini",
        "knowledge concept": "Area of Circles",
        "question": f"What is {step} of {problem}?",
        "option": OPTION,
        "answer": "B",
        "image_path": RED if step == "multi" else BLUE,
        "key": f"{problem[:6]}_{step}",
        "question number": number,
        "knowledge concept description": SECRET,
    }
    for number, (problem, step) in enumerate(SCORES, 1)
]
BY_ID = {f"{problem}_{step}": right for (problem, step), right in SCORES.items()}
PROMPTS = {
    "standard": "@What is 1 of 2steps_1?\nA. 4\nB. 3; 1\nC. No correct answer\nThink step by step. "
    'Then end with a line of the form "Answer: X", where X is the option\'s letter.',
    "official": "@Now, we require you to solve a multiple-choice math question. Please briefly "
    "describe your thought process and provide the final answer(option).\n"
    f"Question: What is 1 of 2steps_1?\nOption: {OPTION}\nRegarding the format, please answer "
    "following the template below, and be sure to include two <> symbols:\n"
    "<Thought process>: <<your thought process>> <Answer>: <<your option>>",
}
METRICS = {"strict": 30, "loose": 50, "accuracy": 58.82}

EXAMPLES = [
    Example(
        benchmark="we-math",
        source="We-Math, evaluation/four_dimensional_metrics.py; lmms-eval 0.7.3, tasks/wemath",
        files={"data/testmini-00000-of-00001.parquet": ROWS},
        replies={
            id_: f"<Thought process>: <<I add them.>> <Answer>: <<{'AB'[right]}>>"
            for id_, right in BY_ID.items()
        },
        protocols={
            name: Expected(
                prompts={"2steps_1_1": prompt},
                scores=BY_ID,
                metrics=METRICS | {"one-step": 58.33, "two-step": 66.67, "three-step": 50},
            )
            for name, prompt in PROMPTS.items()
        },
    )
]
