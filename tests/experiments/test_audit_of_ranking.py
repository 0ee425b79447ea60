def model(query):
    return "A"


model.rank = lambda query: [-1.0, -2.0, -3.0, -4.0]


def test_an_audit_of_ranking_has_the_letter_variant_and_its_gain_from_seeing(cli):
    command = ("audit", "eyechart", "-m", f"py:{__name__}:model", "--method", "rank")
    found = cli(*command, "--limit", 4, "--json").json
    variants = [run["variant"] for run in found["runs"]]
    assert "letter" in variants
    assert "official" not in variants
    assert len(found["models"][0]["blind"]) == 3
