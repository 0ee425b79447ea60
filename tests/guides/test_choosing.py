import json

import PIL.Image

from tests.support.guides import follow

RECEIPTS = [
    {"shop": "Nord Bakery Ltd", "date": "2024-12-25", "total": "$9.5"},
    {"shop": "Corner Hardware", "date": "2025-04-03", "total": "41"},
    {"shop": "Green Leaf Market", "date": "17 June 2025", "total": "12.80"},
]


def careful(query):
    return json.dumps(RECEIPTS[query.images[0].width - 21])


def sloppy(query):
    """Misspells every shop, and misreads every total."""
    receipt = json.loads(careful(query))
    return json.dumps(receipt | {"shop": receipt["shop"] + "s", "total": "1"})


def test_the_guide_leads_from_receipts_to_a_choice_of_model(cli, tmp_path):
    (tmp_path / "pics").mkdir()
    for number in (1, 2, 3):
        PIL.Image.new("RGB", (20 + number, 40), "white").save(tmp_path / f"pics/{number}.jpg")
    swaps = {
        "openai:gpt-4o": f"py:{__name__}:careful,id=1",
        "hf:HuggingFaceTB/SmolVLM-256M-Instruct": f"py:{__name__}:sloppy,id=1",
    }
    outcomes = follow(cli, "choosing", swaps)
    assert [outcome.status for outcome in outcomes] == [0] * 8
    _, forecast, first, wrong, ruled, compared, by_total, _ = outcomes
    assert "Read this receipt." in forecast.out
    assert "100.0" in first.out
    assert "33.3" in first.out
    assert "Corner Hardwares" in wrong.out
    assert "66.7" in ruled.out
    assert "0 calls made" in ruled.out
    assert "difference +33.3" in compared.out
    assert "difference +100.0" in by_total.out
    assert "field.total" in (tmp_path / "receipts.html").read_text()
