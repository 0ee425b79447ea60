import pytest

import snellen
from snellen.asking.styles import needs_colour
from snellen.core.image import Image
from snellen.core.item import Case, Item
from snellen.media import filters
from tests.support.commands import colour_quiz


@pytest.fixture
def look(tmp_path):
    """Runs the quiz, and gives the run with the pixels and prompts that the model was sent."""
    quiz = colour_quiz(tmp_path, 2)

    def run(**options):
        sent = []

        def model(prompt, images):
            sent.append((images[0].tobytes(), prompt))
            return "A"

        return snellen.run(quiz, model, store=tmp_path / "runs", quiet=True, **options), sent

    return run


def test_a_filter_is_versioned_and_follows_the_seed(look):
    run, sent = look(treatment="noise")
    assert run.protocol.treatments == ("noise@1",)
    assert look(treatment="noise")[1] == sent
    assert look(treatment="noise", seed=1)[1] != sent
    assert look()[1] != sent


def test_a_repeated_run_filters_nothing(cli, tmp_path, monkeypatch):
    (tmp_path / "always.py").write_text("def a(prompt, images): return 'A'")
    made, apply = [], filters.apply
    monkeypatch.setattr(filters, "apply", lambda *given: made.append(1) or apply(*given))
    command = ("run", colour_quiz(tmp_path, 3), "-m", "py:always.py:a,id=1", "--treatment", "blur")
    cli(*command, "--dry-run")
    assert not made
    cli(*command)
    assert cli(*command, "--json").run["calls"] == {"made": 0, "reused": 3}
    assert len(made) == 3


def test_a_broken_image_fails_alone_under_a_filter(look, tmp_path):
    (tmp_path / "1.png").write_bytes(b"no picture")
    assert [item["status"] for item in look(treatment="sketch")[0].items] == ["answered", "failed"]


def test_only_a_style_that_removes_colour_draws_the_warning(look, caplog):
    look(treatment="blur")
    assert "colours" not in caplog.text
    look(treatment="x-ray")
    assert "lost under x-ray, and 2 of 2 questions may need them: q0, q1" in caplog.text


def test_spe_adds_one_sentence_to_the_benchmarks_own_prompt(look):
    plain, enhanced = (look(protocol="vlmevalkit", prompt=p)[1][0][1] for p in (None, "spe"))
    assert enhanced == f"Determine the style of the image before answering the question.\n{plain}"


@pytest.mark.parametrize(
    ("question", "options", "gold", "needed"),
    [
        ("What color is the bus?", (), "x", True),
        ("How many red discs are there?", (), "2", True),
        ("Red or not?", (), "no", True),
        ("Describe the bus.", (), "Dark green", True),
        ("Which bus is late?", ("the red one", "the blue one"), "A", True),
        ("这辆车是什么颜色？", (), "x", True),
        ("图中有几个红色的球？", (), "2", True),
        ("What is the bored man holding?", ("a bat", "an orange", "a cup"), "A", False),
        ("Is this the White House in Colorado?", (), "no", False),
        ("图中的角色是谁？", (), "x", False),
    ],
)
def test_questions_that_need_colour_are_told_by_their_wording(question, options, gold, needed):
    item = Item(id="1", question=question, options=options, images=(Image("a", bytes),))
    assert needs_colour(Case(item=item, kind="text", gold=(gold,))) == needed


def test_treatments_are_listed_and_a_slip_is_named(cli):
    assert len(cli("list", "treatments", "--json").json["treatments"]) == 12
    outcome = cli("run", "eyechart", "-m", "py:os:getenv", "--treatment", "xray")
    assert (outcome.status, 'Did you mean "x-ray"' in outcome.err) == (2, True)


def test_spe_reaches_an_item_that_asks_for_a_box(cli):
    flags = ("-m", "py:os:getenv", "--limit", 1, "--prompt", "spe", "--dry-run")
    assert "Determine the style" in cli("run", "eyechart-search", *flags).out
