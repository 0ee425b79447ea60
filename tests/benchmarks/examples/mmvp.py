from tests.support.examples import Example, Expected, png

QUESTIONS = """Index,Question,Options,Correct Answer
1,Are the wings open or closed?,(a) Open (b) Closed,(a)
2,Are the wings open or closed?,(a) Open (b) Closed,(b)
3,Is the dog facing us?,(a) Yes (b) No,(a)
4,Is the dog facing us?,(a) Yes (b) No,(b)
"""
PICTURES = {f"MMVP Images/{n}.jpg": png("red" if n % 2 else "blue") for n in range(1, 5)}
SCORED = {"scores": {"1": 1, "2": 1, "3": 1, "4": 0}, "metrics": {"pairs": 50, "accuracy": 75}}

EXAMPLES = [
    Example(
        benchmark="mmvp",
        source="tsb0601/MMVP, scripts/evaluate_mllm.py; lmms-eval 0.7.3, tasks/mmvp",
        files={"Questions.csv": QUESTIONS, **PICTURES},
        replies={"1": "(a) Open", "2": "B", "3": "Yes", "4": "A"},
        protocols={
            "standard": Expected(
                prompts={
                    "3": "@Is the dog facing us?\nA. Yes\nB. No\n"
                    "Answer with the option's letter from the given choices directly."
                },
                **SCORED,
            ),
            "official": Expected(prompts={"3": "@Is the dog facing us? (A) Yes (B) No"}, **SCORED),
        },
    )
]
