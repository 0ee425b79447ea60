import PIL.Image

from tests.support.examples import Example, Expected

CASES = [  # The format, gold answer, reply and score.
    ("Int", "6", "There are 6 quizzes.", 1),
    ("Int", "2", "Not answerable", 0),
    ("Float", "44.96%", "Answer: 0.45", 1),
    ("Str", "Blue line", "blue lane", 8 / 9),
    ("Str", "21-13199", "21-13198", 0),
    ("List", "['tea', 'Milk']", "Both are named.\nAnswer: ['milk', 'tea']", 1),
    ("None", "Not answerable", "The document does not mention it.", 1),
    ("None", "Not answerable", "May", 0),
]
ROWS = [
    {
        "doc_id": "course.pdf",
        "doc_type": "Brochure",
        "question": f"Question {number}?",
        "answer": answer,
        "evidence_pages": "[]" if form == "None" else "[1, 2]",
        "evidence_sources": "[]" if form == "None" else "['Table', 'Chart']",
        "answer_format": form,
    }
    for number, (form, answer, _, _) in enumerate(CASES, 1)
]
FORMS = "a number, a short phrase, or a list such as ['...', '...']. If the document doesn't"
# Six questions are answerable and six are answered, so precision and recall are both 3.889 / 6.
SCORED = {
    "scores": {str(number): case[3] for number, case in enumerate(CASES, 1)},
    "metrics": {"accuracy": 61.11, "f1": 64.81},
}


def two_pages(path):
    first, second = (PIL.Image.new("RGB", (32, 32), colour) for colour in ("red", "blue"))
    first.save(path, save_all=True, append_images=[second])


EXAMPLES = [
    Example(
        benchmark="mmlongbench-doc",
        source="mayubo2333/MMLongBench-Doc, eval/eval_score.py; lmms-eval 0.7.3",
        files={"data/train-00000-of-00001.parquet": ROWS, "documents/course.pdf": two_pages},
        replies={str(number): case[2] for number, case in enumerate(CASES, 1)},
        groups={"1": {"evidence": "cross-page", "source": "Table Chart"}},
        protocols={
            "standard": Expected(
                prompts={
                    "1": f'Page 1:@Page 2:@Question 1?\nAnswer with {FORMS} tell, answer "Not '
                    'answerable".'
                },
                **SCORED,
            ),
            "official": Expected(
                prompts={
                    "1": f'Question 1?\nPage 1:@Page 2:@\nEnd with a line "Answer: " and {FORMS} '
                    'tell, the answer is "Not answerable".'
                },
                **SCORED,
            ),
        },
    )
]
