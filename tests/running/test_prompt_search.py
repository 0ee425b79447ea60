import json
from statistics import fmean

import pytest

import snellen
from snellen.asking.prompts import built_in
from tests.support.commands import write_rows
from tests.support.openai_server import OpenAIServer, text_of
from tests.support.simulated import noisy_model, quiz


def likes(words):
    return noisy_model(0, lambda prompt: float(words in prompt))


@pytest.fixture
def run(tmp_path):
    def run(model, items=160, **options):
        options = {"prompt": "best", "limit": 12, "store": tmp_path, "quiet": True} | options
        return snellen.run(quiz(items), model, **options)

    return run


@pytest.fixture
def served(cli, tmp_path):
    """Runs the quiz on served models, each right only if its name is in the prompt."""
    path = write_rows(tmp_path / "quiz.jsonl", quiz(40))
    with OpenAIServer(lambda body: likes(body["model"])(text_of(body), [])) as server:

        def run(names, *flags):
            models = [f for name in names for f in ("-m", f"openai:{name},base_url={server.url}")]
            return cli("run", path, *models, "--prompt", "best", "--limit", 12, *flags)

        run.server = server
        yield run


def test_each_model_takes_its_own_best_prompt_under_one_protocol(cli, served, tmp_path):
    outcome = served(["Once", "number"], "--json")
    a, b = outcome.json["runs"]
    assert (a["prompts"]["chosen"], b["prompts"]["chosen"]) == ("ask-twice", "digits")
    assert (a["value"], b["value"], a["protocol"]["id"]) == (100, 100, b["protocol"]["id"])
    assert a["calls"]["made"] + b["calls"]["made"] == len(served.server.requests)
    assert cli("score", b["id"], "--parser", "strict", "--json").run["value"] == 100
    cli("report", a["id"], b["id"])
    compared, again = cli("compare", a["id"], b["id"]), served(["Once", "number"])
    for text in (compared.out, again.out, (tmp_path / "report.html").read_text()):
        assert "ask-twice" in text
        assert "digits" in text
    assert a["calls"]["made"] + b["calls"]["made"] == len(served.server.requests)


def test_the_search_asks_no_scored_item_and_drops_losers_early(run):
    model = likes("Once more")
    found = run(model)
    search, scored = found.protocol.prompt_search, {item["id"] for item in found.items}
    assert len(search.items) == 32
    assert scored.isdisjoint(search.items)
    assert scored == {item["id"] for item in run(likes(""), prompt=None).items}
    assert len(model.asked) == 8 * len(search.prompts) + 12
    assert all("Once more" in prompt for n, prompt in model.asked if f"q{n}" in scored)


def test_the_list_has_every_prompt_of_the_audit(run, tmp_path):
    audit = snellen.audit(quiz(8), likes(""), full=True, limit=2, store=tmp_path, quiet=True)
    audited = {r.protocol.prompt for r in audit.runs if r.to_dict()["factor"] == "prompt"}
    assert audited == set(run(likes(""), items=8).protocol.prompt_search.prompts)


def test_a_tie_keeps_the_benchmarks_own_prompt(run):
    assert run(likes(""), items=16).protocol.prompt == built_in("standard")


def test_a_model_that_no_prompt_affects_gains_nothing(run):
    runs = [run(noisy_model(seed), items=128, limit=None) for seed in range(8)]
    choices = [each.head.prompt_choice for each in runs]
    in_search = [t.value for each in choices for t in each.trials if t.prompt == each.chosen]
    assert fmean(each.value for each in runs) == pytest.approx(50, abs=3.6)  # Two standard errors.
    assert fmean(in_search) > 55


def test_a_failed_call_leaves_the_choice_open_until_it_is_made(run):
    right, working = likes("Once more"), []

    def model(prompt, images):
        if "Once more" in prompt and not working:
            raise RuntimeError("out of order")
        return right(prompt, images)

    first = run(model, id="m", items=16)
    assert (first.value, first.complete, first.head.prompt_choice) == (None, False, None)
    assert "out of order" in first.head.stopped
    working.append(True)
    second = run(model, id="m", items=16)
    assert (second.id, second.value, second.calls["made"]) == (first.id, 100, 4 + 12)


def test_an_exported_protocol_repeats_the_search(cli, served):
    first = served(["Once"], "--json").run
    cli("export", first["id"], "-o", "protocol.toml")
    model = f"openai:step,base_url={served.server.url}"
    other = cli("run", "quiz.jsonl", "--protocol", "protocol.toml", "-m", model, "--json").run
    assert other["protocol"]["id"] == first["protocol"]["id"]
    assert other["prompts"]["chosen"] == "step-by-step"
    assert "did best for this model among" in cli("show", other["id"], "--methods").out


def test_a_dry_run_counts_the_search_and_makes_no_call(served):
    (forecast,) = served(["Once"], "--dry-run", "--json").json["models"]
    assert (forecast["calls"], forecast["later_calls"]) == (8 * 8 + 12, 8 * 2)
    assert served.server.requests == []


def test_a_shard_needs_the_search_on_record(served):
    assert "--limit 1" in served(["Once"], "--shard", "0/2").err
    served(["Once"])
    assert served(["Once"], "--shard", "0/2").status == 0


@pytest.mark.parametrize("flags", [("--circular",), ("--shots", 2), ("--fresh",)])
def test_it_works_with_other_flags(served, flags):
    found = served(["Once"], *flags, "--json").run
    assert (found["value"], found["prompts"]["chosen"]) == (100, "ask-twice")


def test_two_models_race_under_their_own_choices(served):
    found = served(["Once", "nothing-at-all"], "--until-decided", "--json").json
    assert [each["value"] for each in found["runs"]] == [100, 0]


def test_a_plain_run_compares_only_with_vary(cli, served):
    best = served(["directly"], "--json").run
    model = f"openai:directly,base_url={served.server.url}"
    plain = cli("run", "quiz.jsonl", "-m", model, "--limit", 12, "--json").run
    assert "prompt: best against standard" in cli("compare", best["id"], plain["id"]).err
    assert cli("compare", best["id"], plain["id"], "--vary", "prompt").status == 0


def test_a_drawn_benchmark_is_searched_on_other_pictures(tmp_path):
    seen = {}

    def model(prompt, images):
        seen[images[0].tobytes()] = prompt
        return "A" if "Once more" in prompt else "?"

    found = snellen.run("eyechart", model, prompt="best", limit=4, store=tmp_path, quiet=True)
    searched = max(each.items for each in found.head.prompt_choice.trials)
    assert (found.counts["items"], len(seen)) == (4, 4 + searched)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (("run", "small.jsonl"), "needs 8 with gold answers"),
        (("run", "quiz.jsonl", "--method", "rank"), "the method rank"),
        (("audit", "quiz.jsonl"), "scores every prompt itself"),
    ],
)
def test_it_is_refused_where_it_cant_apply(cli, served, tmp_path, command, said):
    (tmp_path / "small.jsonl").write_text(json.dumps(quiz(1)[0]))
    outcome = cli(*command, "--prompt", "best", "-m", f"openai:m,base_url={served.server.url}")
    assert (outcome.status, said in outcome.err, served.server.requests) == (2, True, [])
