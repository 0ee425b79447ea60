"""The TOML files that hold settings: a protocol, a mapping's protocol, and `snellen.toml`."""

import pytest

from tests.support.commands import colour_quiz

MODEL = "py:mine.py:say_a,id=1"


@pytest.fixture(autouse=True)
def _quiz_and_model(cli, tmp_path):
    colour_quiz(tmp_path, 2)
    (tmp_path / "mine.py").write_text("def say_a(prompt, images): return 'A'")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("max_tokens = 0", "`max_tokens` must be 1 or more, not 0"),
        ("temperature = nan", "`temperature` must be 0 or more"),
        ("repeats = 1_000_000_000", "`repeats` must be from 1 to 1000"),
        ("metrics = []", "`metrics` needs one or more"),
        ("max_token = 9", 'Did you mean "max_tokens"?'),
        ('method = "ranking"', "Choose from: generate, letter-probs, rank"),
    ],
)
def test_a_bad_field_of_a_protocol_is_named_in_either_file(cli, tmp_path, line, message):
    (tmp_path / "own.toml").write_text(line)
    (tmp_path / "map.toml").write_text(f'path = "quiz.jsonl"\n[protocol]\n{line}')
    for file, given in [("own.toml", ("quiz.jsonl", "--protocol")), ("map.toml", ())]:
        outcome = cli("run", *given, file, "-m", MODEL)
        assert outcome.status == 2
        assert outcome.err.startswith(f"error: {file}")
        assert message in outcome.err


def test_a_newer_protocol_file_is_refused_by_name(cli, tmp_path):
    (tmp_path / "own.toml").write_text("format = 2\nnovelty = 1")
    outcome = cli("run", "quiz.jsonl", "--protocol", "own.toml", "-m", MODEL)
    assert (outcome.status, "own.toml is in protocol format 2" in outcome.err) == (2, True)


def test_a_short_name_cannot_take_the_place_of_a_model_in_full(cli, tmp_path):
    (tmp_path / "snellen.toml").write_text(f'[models]\n"py:other.py:m" = "{MODEL}"')
    outcome = cli("run", "quiz.jsonl", "-m", "py:other.py:m")
    assert (outcome.status, "can't hold a colon" in outcome.err) == (2, True)


def test_a_short_name_for_no_model_is_named_with_its_file(cli, tmp_path):
    (tmp_path / "snellen.toml").write_text('[models]\nbig = "gpt-4o"')
    assert 'snellen.toml: the short name "big"' in cli("run", "quiz.jsonl", "-m", "big").err


def test_a_mistyped_callable_gets_a_suggestion(cli):
    assert 'Did you mean "say_a"?' in cli("run", "quiz.jsonl", "-m", "py:mine.py:saya").err
