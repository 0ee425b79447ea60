from tests.support.examples import BLUE, RED, SECRET, Example, Expected

COMMON = {"category": "cs", "year": "20", "original_id": SECRET, "num_subplots": 4}
ROWS = [
    COMMON
    | {"image": RED, "figure_path": "images/0.jpg"}
    | {"subplot_row": 2, "subplot_col": 1, "subplot_loc": None}
    | {"descriptive_q1": 10, "descriptive_q2": 11, "descriptive_q3": 18, "descriptive_q4": 16}
    | {"descriptive_a1": "3", "descriptive_a2": "Yes", "descriptive_a3": "2 by 2"}
    | {"descriptive_a4": "increases"}
    | {"reasoning_q": "What is the gap?", "reasoning_a": "0.25"}
    | {"reasoning_q_source": 1, "reasoning_a_type": 4},
    COMMON
    | {"image": BLUE, "figure_path": "images/7.jpg"}
    | {"subplot_row": None, "subplot_col": None, "subplot_loc": "the inset"}
    | {"descriptive_q1": 10, "descriptive_q2": 11, "descriptive_q3": 19, "descriptive_q4": 16}
    | {"descriptive_a1": "Not Applicable", "descriptive_a2": "Not Applicable"}
    | {"descriptive_a3": "4", "descriptive_a4": "decreases"}
    | {"reasoning_q": "Which symbol is lowest?", "reasoning_a": "alpha"}
    | {"reasoning_q_source": 3, "reasoning_a_type": 2},
]
FILES = {"val.parquet": ROWS}
SOURCE = "CharXiv, src/reasoning_utils.py; lmms-eval 0.7.3, tasks/charxiv; EvalScope 1.14.1"
REASONING = {"0": "The gap is 0.25.", "7": "The first Greek letter"}
PROMPTS = {
    "0": "@What is the gap?\n    * Your final answer must be a number with 2 decimal places.",
    "7": "@Which symbol is lowest?\n"
    "    * If there are options in the question, your final answer must conform to one of the "
    "options.\n"
    "    * If there are additional instructions in the question, follow them accordingly.\n"
    "    * If there are neither options nor additional instructions, you are allowed to respond "
    "with a short phrase only.",
}
TREND = (
    "what is the general trend of data from left to right?\n    * Your final answer should be "
    'within a few words, such as "increases", "increases then stabilizes".'
)
DESCRIPTIVE = {
    "0_0": "3",
    "0_1": "No",
    "0_2": "2 by 2",
    "0_3": "It goes up",
    "7_0": "Not Applicable",
    "7_1": "Not Applicable",
    "7_2": "4",
    "7_3": "decreases",
}

EXAMPLES = [
    Example(
        benchmark="charxiv",
        source=SOURCE,
        files=FILES,
        replies=REASONING,
        judge={"The gap is 0.25.": "Verdict: right", "Greek letter": "Verdict: right"},
        groups={"0": {"answer_type": "number in general", "category": "cs"}},
        protocols={
            "standard official": Expected(
                prompts=PROMPTS, scores={"0": 1, "7": 1}, metrics={"accuracy": 100, "match": 50}
            )
        },
    ),
    Example(
        benchmark="charxiv",
        source=SOURCE,
        files=FILES,
        replies=REASONING,
        protocols={
            "standard": Expected(
                prompts=PROMPTS,
                scores={"0": None, "7": None},
                metrics={"accuracy": None, "match": 50},
            )
        },
    ),
    Example(
        benchmark="charxiv",
        split="descriptive",
        source=SOURCE,
        files=FILES,
        replies=DESCRIPTIVE,
        judge={
            f'Reply: "{reply}"': "Verdict: wrong" if reply == "No" else "Verdict: right"
            for reply in DESCRIPTIVE.values()
        },
        protocols={
            "standard": Expected(
                prompts={
                    "0_3": f"@For the subplot at row 2 and column 1, {TREND}",
                    "7_3": f"@For the inset, {TREND}",
                    "7_2": "@What is the number of subplots?\n"
                    "    * Your final answer should be the total number of subplots in the plot.\n"
                    '    * If the plot does not contain subplots, answer "1".',
                },
                scores=dict.fromkeys(DESCRIPTIVE, 1) | {"0_1": 0},
                metrics={"accuracy": 87.5},
            )
        },
    ),
]
