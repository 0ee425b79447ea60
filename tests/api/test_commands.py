"""Each function gives what its command gives."""

import asyncio
import json
import pickle
import pkgutil

import pytest

import snellen
from snellen.cli.main import app
from tests.support.commands import colour_quiz, right_where, write_rows
from tests.support.judging import fair, open_quiz, right_if_even, spec
from tests.support.openai_server import OpenAIServer

A, B, QUIZ = "openai:a", "openai:b", "quiz.jsonl"
CALLS = {
    f"run {QUIZ} -m {A} -m {B}": lambda a, b: snellen.evaluate(QUIZ, [A, B]),
    f"run eyechart -m {A} --limit 40": lambda a, b: snellen.evaluate("eyechart", A, limit=40),
    f"run {QUIZ} -m {A} --dry-run": lambda a, b: snellen.evaluate([QUIZ], A, dry_run=True),
    f"run {QUIZ} -m {A} --shard 0/2": lambda a, b: snellen.evaluate(QUIZ, A, shard="0/2"),
    f"run {QUIZ} -m {A} -m {B} --until-decided": lambda a, b: snellen.evaluate(
        QUIZ, (A, B), until_decided=True
    ),
    f"audit {QUIZ} -m {A}": lambda a, b: snellen.audit(QUIZ, A),
    f"shift {QUIZ} -m {A} --style jpeg": lambda a, b: snellen.shift(QUIZ, [A], style="jpeg"),
    "show {a}": lambda a, b: snellen.show(a),
    "show {a} --methods": lambda a, b: snellen.show(a.id, methods=True),
    "score {a} --parser strict": lambda a, b: snellen.score(a, parser="strict"),
    "reflect {a}": lambda a, b: snellen.reflect(a),
    "compare {a} {b}": lambda a, b: snellen.compare(a, b.id),
    f"import replies.jsonl --benchmark {QUIZ}": lambda a, b: snellen.import_run(
        "replies.jsonl", benchmark=QUIZ
    ),
    f"check {QUIZ}": lambda a, b: snellen.check(QUIZ),
    "list": lambda a, b: snellen.list_names(),
    "list runs": lambda a, b: snellen.runs(),
}


@pytest.fixture
def two_runs(cli, tmp_path, monkeypatch):
    write_rows(tmp_path / "replies.jsonl", [{"id": f"q{n}", "reply": "B"} for n in range(4)])
    with OpenAIServer(lambda body: body["model"].upper()) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield snellen.evaluate(colour_quiz(tmp_path, 4), [A, B]).runs


def in_a_notebook(function):
    async def cell():
        return function()

    return asyncio.run(cell())


def timeless(value):
    """Without what differs between a command and the same command again."""
    if isinstance(value, list):
        return [timeless(each) for each in value]
    if isinstance(value, dict):
        changing = ("started", "oldest_reused", "calls")
        return {key: timeless(each) for key, each in value.items() if key not in changing}
    return value


@pytest.mark.parametrize("command", CALLS)
def test_a_result_equals_the_json_and_shows_as_a_table(cli, two_runs, command):
    a, b = two_runs
    result = in_a_notebook(lambda: CALLS[command](a, b))
    printed = cli(*command.format(a=a.id, b=b.id).split(), "--json")
    assert (printed.status, timeless(result.to_dict())) == (0, timeless(printed.json))
    runs = getattr(result, "runs", ()) if "list" not in command else ()
    assert [run.to_dict() for run in runs] == result.to_dict().get("runs", [])[: len(runs)]
    assert len(result.to_pandas()) or command.startswith("check")
    assert repr(result).splitlines()[0].split()[0] in result._repr_html_()


def test_check_judge_equals_its_json(cli, tmp_path):
    with OpenAIServer(right_if_even) as model, OpenAIServer(fair) as judge:
        run = snellen.run(open_quiz(tmp_path, 4), spec(model, "m"), judge=spec(judge, "j"))
        found = in_a_notebook(lambda: snellen.check_judge(run, repeats=2, judge=spec(judge, "j")))
    printed = cli("check-judge", run.id, "--repeats", 2, "--json").json
    assert timeless(found.to_dict()) == timeless(printed)
    assert list(found.to_pandas()["kappa"]) == [1]


def test_a_run_has_its_sections_and_a_row_for_each_item(cli):
    run = snellen.run("eyechart", lambda *_: "<b>A</b>", limit=40)
    assert "acuity" in run.to_dict()
    assert run.to_dict() == cli("show", "--json").run
    lines = cli("show", "--items", "--json").out.splitlines()
    assert snellen.show(items=True).to_dict()["items"] == list(map(json.loads, lines))
    frame = run.to_pandas()
    assert (len(frame), 100 * frame["score"].mean()) == (40, run.value)
    assert frame["group:family"].nunique() == len(run.groups["family"])
    assert "<table" in run._repr_html_()
    page = snellen.show(items=True)._repr_html_()
    assert ("<b>A" in page, "&lt;b&gt;A" in page) == (False, True)


def test_results_stand_for_their_runs_and_remember_the_store(cli, tmp_path):
    models = [right_where(lambda n: n < 8), right_where(lambda n: n < 2)]
    both = snellen.evaluate(colour_quiz(tmp_path), models, id=["new", "old"], store="elsewhere")
    assert list(both.to_pandas()["value"]) == [80, 20]
    assert {"low", "high", "scored", "protocol", "complete"} <= set(both.to_pandas())
    comparison = snellen.compare(both)
    assert abs(comparison.pairs[0].difference) == pytest.approx(60)
    assert pickle.loads(pickle.dumps(comparison)) == comparison
    strict = snellen.score(both.runs[0], parser="strict")
    assert strict.value == 80
    stored = snellen.runs(store="elsewhere")
    assert {run.id for run in stored} == {strict.id, *(run.id for run in both.runs)}
    assert len(snellen.export(stored).text.splitlines()) == 30
    assert strict.id in (tmp_path / snellen.report(strict).output).read_text()
    assert not (tmp_path / "snellen-runs").exists()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: snellen.evaluate("eyechart", [min, max], id="v1"), "its own id"),
        (lambda: snellen.evaluate("eyechart", []), "at least one model"),
        (lambda: snellen.run("provision", min), "snellen.evaluate"),
        (lambda: snellen.score(snellen.run("eyechart", min, limit=1), limit=3), "take limit"),
        (lambda: snellen.compare(1, 2), "holds no run"),
        (lambda: snellen.list_names("run"), 'Did you mean "runs"'),
    ],
)
def test_bad_arguments_are_named(cli, call, message):
    with pytest.raises(snellen.InputError, match=message):
        call()


def test_each_command_has_a_function_that_no_module_can_replace():
    other_names = {"import": "import_run", "list": "list_names", "check-judge": "check_judge"}
    commands = {other_names.get(name, name) for name in app if not name.startswith("-")}
    assert commands <= {name for name in snellen.__all__ if callable(getattr(snellen, name))}
    assert not {each.name for each in pkgutil.iter_modules(snellen.__path__)} & {*snellen.__all__}


def test_observers_get_the_events_and_quiet_hides_the_progress(cli, tmp_path, capsys):
    class Recorder(snellen.Observer):
        def attempt_finished(self, work, attempt):
            events.append(attempt.status)

        def run_finished(self, run):
            events.append(run.value)

    events, quiz, model = [], colour_quiz(tmp_path, 2), right_where(lambda n: n)
    in_a_notebook(lambda: snellen.evaluate(quiz, model, observers=[Recorder()], quiet=True))
    assert (events, capsys.readouterr().err) == (["answered", "answered", 50], "")
    snellen.run(quiz, model)
    assert "2/2" in capsys.readouterr().err
