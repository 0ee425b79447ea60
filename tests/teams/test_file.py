import pytest

from snellen.models.spec import open_model, parse_spec
from snellen.teams.messages import PROMPTS
from tests.support.commands import right_letter
from tests.support.hosted import NOWHERE, answer, asking
from tests.support.teams import commanding, plan, write_team

MODEL = f"openai:m,base_url={NOWHERE}"
BOSS = f'commander = "{MODEL}"\n'
ROSTER = f'[[roster]]\nname = "eye"\nmodel = "{MODEL}"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mode = vote", "not valid TOML"),
        ('mode = "votes"\n' + ROSTER, 'Did you mean "vote"?'),
        ("round = 2\n" + BOSS + ROSTER, 'Did you mean "rounds"?'),
        ("rounds = 99\n" + BOSS + ROSTER, "<= 8 - at `rounds`"),
        (BOSS + ROSTER + "rounds = 2", "stand above the first"),
        (BOSS + '[[roster]]\nname = "eye"', "field `model`"),
        (BOSS, "the roster is empty"),
        (ROSTER, "needs commander"),
        ('mode = "vote"\n' + BOSS + ROSTER, "a vote has no commander"),
        ('mode = "vote"\ntemperature = 1\n' + ROSTER, "add samples"),
        ('mode = "vote"\n' + ROSTER * 2, "set samples"),
        ("samples = 3\n" + BOSS + ROSTER, "no setting of the mode commander"),
        (BOSS + ROSTER * 2, 'two members are named "eye"'),
        (BOSS + '[[roster]]\nmodel = "gpt-4o"', '"gpt-4o" is not a model'),
        (BOSS + '[[roster]]\nmodel = "team:./team.toml"', "can't contain itself"),
        (BOSS + '[[roster]]\nmodel = "team:absent.toml"', "absent.toml"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(run, folder, text, message):
    (folder / "team.toml").write_text(text)
    outcome = run("team:team.toml")
    assert outcome.status == 2
    assert outcome.err.splitlines()[-1].startswith("error: team.toml: ")
    assert message in outcome.err


def test_a_team_may_hold_teams_and_short_names(members, run, folder):
    members.scripts = {"one": right_letter, "two": "Hm."}
    (folder / "teams").mkdir()
    members.team("vote", "teams/jury.toml")
    members.scripts["boss"] = commanding(plan("jury"), answer=right_letter)
    (folder / "snellen.toml").write_text(f'[models]\nbig = "{members.spec("boss")},box=xyxy"')
    roster = [{"name": "jury", "model": "team:jury.toml"}]
    found = run(write_team("teams/outer.toml", commander="big", roster=roster)).run
    assert (found["value"], found["usage"]["input_tokens"]) == (100, 1600)
    assert [each["calls"] for each in found["team"]["members"]] == [8, 8]


def test_the_identity_covers_members_skills_and_prompts(folder, monkeypatch):
    def id_of(text):
        (folder / "team.toml").write_text(text)
        return open_model(parse_spec("team:team.toml")).card.id

    texts = [BOSS + ROSTER, BOSS + ROSTER + 'skills = "x"', BOSS + ROSTER.replace(":m", ":n")]
    texts += [BOSS.replace(":m", ":n") + ROSTER, 'mode = "cascade"\n' + BOSS + ROSTER]
    ids = [id_of(text) for text in texts]
    assert id_of("rounds = 1 # the default\n" + BOSS + ROSTER) == ids[0]
    monkeypatch.setitem(PROMPTS, "crop", "A crop. ")
    assert len({*ids, id_of(BOSS + ROSTER)}) == 6


def test_a_team_answers_without_the_engine_too(members):
    members.scripts = {"one": "cat", "two": "dog", "three": "Dog."}
    assert answer(open_model(parse_spec(members.team("vote"))), asking()).text == "dog"
