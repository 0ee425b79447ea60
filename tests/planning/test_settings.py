"""The TOML files that hold settings: a protocol, a mapping's protocol, and `snellen.toml`."""

from math import inf

import pytest

from snellen import InputError
from snellen.analysis.differences import allowed_by
from snellen.core.protocol import SETTINGS
from snellen.datasets.formats.settings import to_protocol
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
        ("repeats = 1_000_000_000", "`repeats` must be 1000000 or less"),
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


@pytest.mark.parametrize("name", [name for name, each in SETTINGS.items() if each.least > -inf])
def test_one_declaration_gives_a_field_its_flag_its_bounds_and_its_name_in_compare(cli, name):
    flag, too_low = name.replace("_", "-"), SETTINGS[name].least - 1
    outcome = cli("run", "quiz.jsonl", "-m", MODEL, f"--{flag}={too_low}")
    assert f"--{flag} must be {too_low + 1} or more" in outcome.err
    with pytest.raises(InputError, match=f"`{name}` must be {too_low + 1} or more"):
        to_protocol("own.toml", {name: too_low})
    assert SETTINGS[name].compared_as in allowed_by([flag])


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
