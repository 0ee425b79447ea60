"""What a newcomer meets first: habits from other tools, and the lists of names."""

import pytest

import snellen


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("run eyechart -m x:y --limit 0.1", "for 10% of 1,000, write --limit 100"),
        ("audit eyechart -m x:y --limit=.9", "write --limit 900"),
        ("run eyechart -m x:y --limit 25%", "write --limit 250"),
        ("run eyechart -m x:y --shots 2.5", "--shots takes a whole number, not 2.5"),
        ("run -m x:y --tasks mme,mmstar", "snellen run mme mmstar -m MODEL"),
        ("--model qwen --model_args a=b --tasks=pope", "snellen run pope -m MODEL"),
        ("run eyechart -m x:y --num_fewshot 2", "Use --shots"),
    ],
)
def test_another_tools_habit_gets_advice(cli, arguments, advice):
    outcome = cli(*arguments.split())
    assert outcome.status == 2
    assert advice in outcome.err


def test_python_gets_the_same_advice_for_a_share():
    with pytest.raises(snellen.InputError, match="write --limit 100"):
        snellen.run("eyechart", lambda prompt, images: "A", limit=0.1)


def test_the_list_fits_100_columns_and_describes_with_the_default_first(cli):
    text, listed = cli("list").out, cli("list", "--json").json
    assert max(map(len, text.splitlines())) <= 100
    for what, default in (("scorers", "match"), ("kinds", "text"), ("parsers", "shared")):
        assert listed[what][0]["name"] == default
        assert f"\n{default} (default) " in text
    assert [
        row["name"] for row in listed["scorers"] + listed["kinds"] if not row["description"]
    ] == []
