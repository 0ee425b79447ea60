"""A strategy's steps are recorded calls: counted, batched, resumed and replayed."""

import json

import pytest

import snellen
from snellen.asking.strategy import STRATEGIES
from snellen.plugin import ModelCard, ModelStopped, Reply, Strategy, follow_up
from tests.calls.test_spending import PRICES, ending_jobs
from tests.support.commands import colour_quiz, right_letter
from tests.support.openai_server import OpenAIServer


def think_again(task):
    (first,) = yield [task.request]
    (second,) = yield [
        follow_up(task.request, first, f"Again: {task.request.messages[-1].content[-1]}")
    ]
    return second


@pytest.fixture
def install(monkeypatch):
    def install(steps=think_again, max_calls=2, **settings):
        strategy = Strategy(steps=steps, max_calls=max_calls, **settings)
        monkeypatch.setitem(STRATEGIES._loaded, "again", strategy)

    install()
    return install


@pytest.fixture
def quiz(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return colour_quiz(tmp_path, 4)


def right_the_second_time(prompt, images):
    return right_letter(prompt) if "Again" in prompt else "Hmm."


def run(quiz, model=right_the_second_time, **options):
    return snellen.run(quiz, model, id="m", quiet=True, **{"strategy": "again"} | options)


def test_steps_are_counted_shown_and_replayed(install, quiz):
    plain = run(quiz, strategy="single")
    assert (plain.value, plain.protocol.id) == (0, run(quiz, strategy=None).protocol.id)
    first, second = run(quiz), run(quiz)
    assert (first.value, first.calls, first.cost) == (100, {"made": 4, "reused": 4}, None)
    assert (second.items, second.calls) == (first.items, {"made": 0, "reused": 8})
    assert [step["reply"] for step in first.items[0]["steps"]] == ["Hmm.", first.items[0]["reply"]]
    assert run(quiz, ask_again="answered").calls == {"made": 8, "reused": 0}
    install(version=2)
    newer = run(quiz)
    assert (first.protocol.strategy, newer.protocol.strategy) == ("again@1", "again@2")
    assert (newer.id != first.id, newer.calls["made"]) == (True, 0)


def test_a_run_stopped_between_steps_goes_on_from_there(install, quiz):
    class Stopping:
        card = ModelCard(label="stopping", identity={"name": "stopping"}, concurrency=1)
        replies_left = 1

        async def answer(self, request):
            if not self.replies_left:
                raise ModelStopped("the power is off")
            self.replies_left -= 1
            return Reply(text="A")

        async def close(self):
            pass

    model = Stopping()
    stopped = run(quiz, model)
    assert (stopped.counts["pending"], stopped.calls["made"]) == (4, 1)
    model.replies_left = 7
    assert run(quiz, model).calls == {"made": 7, "reused": 1}


def test_scoring_needs_no_plug_in_and_reflection_is_refused(install, quiz, cli):
    made = run(quiz)
    assert "strategy" in cli("reflect", made.id, "-m", "x").err
    del STRATEGIES._loaded["again"]
    scored = json.loads(cli("score", made.id, "--parser", "strict", "--json").out)["runs"][0]
    assert (scored["value"], scored["calls"]) == (100, {"made": 0, "reused": 8})
    assert 'strategy "again"' in cli("run", quiz, "-m", "x", "--strategy", "again").err
    install()


def raises(task):
    yield [task.request]
    raise KeyError("bbox")


def endless(task):
    while True:
        yield [task.request]


def no_list(task):
    yield task.request


def no_reply(task):
    yield [task.request]


@pytest.mark.parametrize(
    ("steps", "cause"),
    [(raises, "KeyError"), (endless, "max_calls=2"), (no_list, "a list"), (no_reply, "a Reply")],
)
def test_a_faulty_strategy_fails_its_attempts(install, quiz, steps, cause):
    install(steps)
    found = run(quiz)
    assert (found.value, found.counts["failed"]) == (None, 4)
    assert cause in found.items[0]["error"]


def test_a_task_has_no_pictures_when_blind_and_a_box_convention_on_request(install, quiz):
    tasks = []

    def spy(task):
        tasks.append(task)
        return (yield [task.request])[0]

    install(spy, uses_boxes=True)
    run(quiz, blind=True)
    assert {(task.images, task.box is not None) for task in tasks} == {((), True)}
    run(quiz, max_pixels=16)
    assert tasks[-1].images[0].digest != tasks[-1].request.images[0].digest


@pytest.mark.parametrize("flags", [(), ("--batch",)])
def test_every_step_is_forecast_and_priced(install, quiz, cli, flags):
    with OpenAIServer() as server, ending_jobs(server):
        command = ("run", quiz, "-m", f"openai:m,base_url={server.url},{PRICES}", "--json", *flags)
        plain = json.loads(cli(*command, "--store", "plain").out)["runs"][0]
        command += ("--strategy", "again")
        (forecast,) = json.loads(cli(*command, "--dry-run").out)["models"]
        found = json.loads(cli(*command).out)["runs"][0]
    assert (forecast["calls"], forecast["later_calls"], forecast["cost_at_most"]) == (4, 4, None)
    assert found["calls"] == {"made": 8, "reused": 0}
    assert found["cost"] == pytest.approx(2 * plain["cost"])
    assert (len(server.requests), len(server.jobs)) == (12, 3 * len(flags))


def test_a_team_can_take_a_strategy(install, quiz, cli, tmp_path):
    with OpenAIServer() as server:
        members = "".join(
            f'[[roster]]\nmodel = "openai:{name},base_url={server.url}"\n' for name in "ab"
        )
        (tmp_path / "team.toml").write_text(f'mode = "vote"\n{members}')
        command = ("run", quiz, "-m", "team:team.toml", "--strategy", "again", "--json")
        found = json.loads(cli(*command).out)["runs"][0]
    assert found["calls"] == {"made": 16, "reused": 0}
    assert [member["calls"] for member in found["team"]["members"]] == [8, 8]
