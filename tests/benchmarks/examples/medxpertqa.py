from zipfile import ZipFile

from tests.support.examples import Example, Expected, png

CHOICES = "Answer Choices: (A) Gout (B) Lupus (C) Sepsis (D) Anaemia (E) Asthma"
ROW = {
    "question": f"What is it?\n{CHOICES}",
    "options": {"A": "Gout", "B": "Lupus", "C": "Sepsis", "D": "Anaemia", "E": "Asthma"},
    "label": "C",
    "medical_task": "Diagnosis",
    "body_system": "Skeletal",
}
ROWS = [
    {"id": "MM-0", "images": ["MM-0-a.png", "MM-0-b.png"], "question_type": "Reasoning"},
    {"id": "MM-1", "images": ["MM-0-b.png"], "question_type": "Understanding"},
]
SCORED = {
    "scores": {"MM-0": 1, "MM-1": 0},
    "metrics": {"accuracy": 50, "reasoning": 100, "understanding": 0},
}


def pictures(path):
    with ZipFile(path, "w") as archive:
        archive.writestr("images/MM-0-a.png", png("red"))
        archive.writestr("images/MM-0-b.png", png("blue"))


EXAMPLES = [
    Example(
        benchmark="medxpertqa-mm",
        source="evalscope 1.14.1, medxpertqa",
        files={
            "MM/test.jsonl": [ROW | row for row in ROWS],
            "Text/test.jsonl": [{"id": "Text-0"}],
            "images.zip": pictures,
        },
        replies={"MM-0": "(A) is unlikely with a fever. The answer is (C).", "MM-1": "E"},
        groups={"MM-0": {"body_system": "Skeletal"}},
        protocols={
            "standard": Expected(
                prompts={
                    "MM-0": "@@What is it?\nA. Gout\nB. Lupus\nC. Sepsis\nD. Anaemia\nE. Asthma\n"
                    "Answer with the option's letter from the given choices directly."
                },
                **SCORED,
            ),
            "official": Expected(
                prompts={
                    "MM-0": "You are a helpful medical assistant.\n"
                    f"@@Q: What is it?\n{CHOICES}\nA: Let's think step by step."
                },
                **SCORED,
            ),
        },
    )
]
