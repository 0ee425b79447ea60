import csv

from tests.support.guides import follow
from tests.support.hub_copies import write_copy


def answer(prompt, images):
    return "A"


def test_the_guide_leads_from_a_result_file_to_its_published_score(cli, tmp_path):
    # 5 of 12 are right by VLMEvalKit's rules of 2024, which take the lone A in a sentence.
    replies = ["A"] * 4 + ["Maybe not A but who knows"] + ["B"] * 7
    with (tmp_path / "sheet.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(
            ["index", "question", "A", "B", "answer", "category", "l2_category", "prediction"]
        )
        rows.writerows([n, f"Q{n}?", "cat", "dog", "A", "c", "d", r] for n, r in enumerate(replies))
    model = f"py:{__name__}:answer --data {write_copy('mmstar', tmp_path)}"
    swaps = {"vila_8b_MMStar.xlsx": "sheet.csv", "hf:HuggingFaceTB/SmolVLM-256M-Instruct": model}
    imported, audited, scored, compared, _ = follow(cli, "published", swaps)
    assert "accuracy 33.3" in imported.out
    assert "41.67 is what these replies score with the parser" in audited.out
    assert "accuracy 41.7" in scored.out
    assert "vila minus vila-2024" in compared.out
