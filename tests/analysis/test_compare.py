import csv
import io
import re
from statistics import fmean

import pytest
from statsmodels.stats.contingency_tables import mcnemar

import snellen
from snellen.core.hashing import uniform
from tests.support.commands import colour_quiz, number_in, right_where, write_rows
from tests.support.hub_copies import write_copy
from tests.support.openai_server import OpenAIServer, text_of


@pytest.fixture
def run(cli, tmp_path):
    quiz = colour_quiz(tmp_path, 100)

    def make(name, condition, benchmark=quiz, **options):
        model = right_where(condition)
        model.__name__ = name
        return snellen.run(benchmark, model, id="1", **options)

    return make


def test_two_runs_get_a_paired_difference_and_the_items_won_and_lost(cli, run):
    a, b = run("a", lambda n: n >= 5), run("b", lambda n: n < 75)
    (pair,) = cli("compare", a.id, b.id, "--json").json["pairs"]
    assert (pair["a"], pair["b"], pair["difference"]) == (a.id, b.id, pytest.approx(20))
    assert (pair["won"], pair["lost_items"]) == (25, ["q0", "q1", "q2", "q3", "q4"])
    reference = mcnemar([[70, 25], [5, 0]], exact=False, correction=False).pvalue
    assert pair["p_value"] == pytest.approx(reference, rel=0.2)
    assert 0 < pair["interval"][0] < 20 < pair["interval"][1]
    assert pair["groups"]["half"]["first"]["difference"] == pytest.approx(-10)
    assert "py:a,id=1 is ahead." in cli("compare", a.id, b.id).out
    assert snellen.compare(a, b.id).to_dict()["pairs"] == [pair]


def test_runs_that_differ_in_the_instruction_are_refused_with_the_prompt_named(cli, run):
    a, b = run("a", lambda n: True), run("a", lambda n: True, prompt="ask-twice")
    assert a.protocol.id != b.protocol.id
    outcome = cli("compare", a.id, b.id)
    assert outcome.status == 2
    assert "prompt: standard against ask-twice" in outcome.err
    assert cli("compare", a.id, b.id, "--vary", "parser").status == 2
    assert cli("compare", a.id, b.id, "--vary", "prompt").status == 0


def test_a_gap_is_split_into_items_parsing_and_replies(cli, tmp_path):
    quiz = colour_quiz(tmp_path, 20)

    def wordy(prompt, images):
        n = number_in(prompt)
        return "no idea" if n < 2 else ("It is {}." if n < 7 else "{}").format("ABCD"[n % 4])

    a = snellen.run(quiz, right_where(lambda n: n < 10))
    half = write_rows(tmp_path / "half.jsonl", [])
    half.write_text("".join(quiz.read_text().splitlines(keepends=True)[:10]))
    b = snellen.run(half, wordy, parser="strict")
    (pair,) = snellen.compare(a, b, vary=["items", "parser"]).to_dict()["pairs"]
    expected = {"total": 20, "items": -50, "aggregation": 0, "parsing": 50, "replies": 20}
    assert pair["gap"] == pytest.approx(expected)


def test_the_gap_between_circular_and_plain_is_aggregation_or_replies_not_items(run):
    plain, circular = run("a", lambda n: True), run("a", lambda n: True, circular=True)
    (pair,) = snellen.compare(plain, circular, vary="circular").pairs
    assert (pair.difference, pair.gap.items, pair.items) == (100, 0, 100)


def test_other_pictures_under_the_same_ids_are_not_paired(cli):
    a, b = (snellen.run("eyechart", lambda *_: "A", limit=8, seed=seed) for seed in (1, 2))
    assert "seed 1 against 2" in cli("compare", a.id, b.id).err
    assert not snellen.compare(a, b, vary="seed").pairs[0].paired


def test_a_leaderboard_ties_what_the_data_cannot_separate(cli, run, tmp_path):
    (tmp_path / "more").mkdir()
    other = colour_quiz(tmp_path / "more", 60, "other.jsonl")
    skills = {
        "top": lambda n: True,
        "=mid|": lambda n: n % 2,
        "mid_b": lambda n: n % 3 == 1 or n < 9,
    }
    ids = [run(name, skill).id for name, skill in skills.items()]
    ids += [run(name, skill, other).id for name, skill in skills.items()]
    board = cli("compare", *ids, "--json").json["leaderboard"]
    assert [row["overall"]["rank"] for row in board] == [[1, 1], [2, 3], [2, 3]]
    assert board[1]["overall"]["value"] == pytest.approx(50)
    assert board[0]["benchmarks"]["quiz"]["groups"]["half"]["first"]["rank"] == [1, 1]
    assert "Rank (and score) by category" in cli("compare", *ids).out
    assert "| 2-3 | py:=mid\\|,id=1 | 50.0 [" in cli("compare", *ids, "--format", "markdown").out
    assert "py:mid\\_b,id=1 & " in cli("compare", *ids, "--format", "latex").out
    rows = list(csv.DictReader(io.StringIO(cli("compare", *ids, "--format", "csv").out)))
    assert (rows[0]["benchmark"], rows[0]["value"], len(rows)) == ("Avg.", "100.0", 21)


def test_two_models_on_a_suite_end_with_their_differences_and_a_command(cli, tmp_path):
    names = [colour_quiz(tmp_path, 20 + n, f"quiz{n}.jsonl").name for n in range(4)]
    names.append(write_rows(tmp_path / "unkeyed.jsonl", [{"question": "[0] Which?"}]).name)
    (tmp_path / "snellen.toml").write_text(f"[suites]\nmine = {names}")

    def respond(body):
        n = number_in(text_of(body))
        return "ABCD"[(n + (body["model"] == "old" and n < 10)) % 4]

    with OpenAIServer(respond) as server:
        models = [f for m in ("old", "new") for f in ("-m", f"openai:{m},base_url={server.url}")]
        table = cli("run", "mine", *models).out
        out = cli("run", "mine", *models, "--detail").out
    assert re.search(r"The suite mine.*\n.*\n.*\n +openai:new +100.0 .*without unkeyed", table)
    assert "unkeyed.jsonl is missing: no item has a gold answer" in table
    lead = fmean(100 * 10 / (20 + n) for n in range(4))
    assert re.search(rf"Avg. +openai:old +openai:new +-{lead:.1f} .*<0.001 +b\n", out)
    assert "unkeyed.jsonl is missing: no item has a gold answer" in out
    compared = cli(*out.splitlines()[-1].partition("snellen ")[2].split()).out
    assert re.match(r" +openai:new +openai:old\nrank +1 +2\nAvg. +100.0", compared)

    outcome = cli("compare", *(run["id"] for run in cli("list", "--json").json["runs"]), "--json")
    assert "(openai:old on unkeyed) has no score, and is left out" in outcome.err
    (pair,) = outcome.json["average_pairs"]
    assert (pair["model_a"], pair["difference"]) == ("openai:old", pytest.approx(-lead))


def test_an_import_is_not_paired_with_another_benchmark_by_its_ids(cli, run, tmp_path):
    rows = [{"id": "q0", "question": "Pet?", "options": ["cat", "dog"], "answer": "A"}]
    replies = write_rows(tmp_path / "replies.jsonl", [{"id": "q0", "reply": "A"}])
    pets = write_rows(tmp_path / "pets.jsonl", rows)
    imported = cli("import", replies, "--benchmark", pets, "--json").run["id"]
    assert not snellen.compare(run("a", bool), imported, vary="items").pairs[0].paired


def test_under_f1_a_true_no_wins_against_a_false_yes(cli, tmp_path):
    data = write_copy("pope", tmp_path)
    keen = snellen.run("pope", lambda prompt, images: "Yes", data=data)
    right = snellen.run(
        "pope", lambda prompt, images: "Yes" if "red" in prompt else "No", data=data
    )
    (pair,) = snellen.compare(right, keen).pairs
    noes = [item["id"] for item in right.items if item["gold"] == ["no"]]
    assert (right.value, pair.won_items, pair.lost) == (100, noes, 0)


def test_the_recorded_mmmu_models_cannot_be_told_apart(cli, shared):
    folder = shared / "data/recorded/mmmu"
    flags = ("--benchmark", "mmmu", "--protocol", "official", "--json")
    a, b = (
        cli(
            "import",
            folder / "example_outputs" / name,
            *flags,
            "--data",
            folder / "answer_dict_val.json",
        ).run
        for name in ("llava1.5_13b", "qwen_vl")
    )
    out = cli("compare", a["id"], b["id"]).out
    assert all(text in out for text in ("36.7", "36.1", "can't be told apart"))
    guesses = cli("compare", a["id"], b["id"], "--json").json["guesses"]
    assert [(each["guessed"], round(each["without"], 2)) for each in guesses] == [
        (2, 36.56),
        (48, 34.33),
    ]


@pytest.mark.parametrize(("skills", "winner"), [((0.9, 0.5), "openai:a"), ((0.7, 0.7), None)])
def test_until_decided_stops_only_when_one_model_has_won(cli, tmp_path, skills, winner):
    def respond(body):
        n, name = number_in(text_of(body)), body["model"]
        return "ABCD"[(n + (uniform(name, n) > skills["ab".index(name)])) % 4]

    with OpenAIServer(respond) as server:
        models = [flag for name in "ab" for flag in ("-m", f"openai:{name},base_url={server.url}")]
        command = ("run", colour_quiz(tmp_path, 300), *models, "--until-decided", "--json")
        outcome = cli(*command)
        again = cli(*command).json
        decision, (a, b) = outcome.json["decision"], outcome.json["runs"]
        assert (outcome.status, decision["winner"]) == (0, winner)
        assert len(server.requests) == 2 * decision["items"]
    assert decision["items"] < 150 if winner else decision["items"] == 300
    assert (again["decision"], again["runs"][0]["calls"]["reused"]) == (decision, decision["items"])
    # Wider than Wilson's, which allows for one look only.
    rate = a["value"] / 100
    assert (
        a["interval"][1] - a["interval"][0] > 420 * (rate * (1 - rate) / decision["items"]) ** 0.5
    )
    assert cli("compare", a["id"], b["id"], "--json").json["pairs"] == outcome.json["pairs"]


def test_recorded_grades_are_alike_if_their_files_name_one_judge(cli, tmp_path):
    def imported(name, judge, score):
        graded = {"capabilities": "math", "score": score, "eval_model": judge}
        row = {"target": "3", "filtered_resps": name, "gpt_eval_score": graded}
        rows = [row | {"doc_id": n, "input": f"Sum {n}?"} for n in range(3)]
        file = write_rows(tmp_path / f"{name}.jsonl", rows)
        return cli("import", file, "--benchmark", "mm-vet", "--json").json["runs"][0]["id"]

    a, b, c = imported("a", "gpt-4", 1), imported("b", "gpt-4", 0.5), imported("c", "other", 0.5)
    assert cli("compare", a, b, "--json").json["pairs"][0]["difference"] == pytest.approx(50)
    assert cli("compare", a, b).out.count("mm-vet: score, 3 items, protocols ") == 1
    assert "judge: gpt-4 in a.jsonl" in cli("compare", a, c).err


def test_models_without_an_average_are_in_the_order_of_their_scores(run, tmp_path):
    other = colour_quiz(tmp_path, 10, "other.jsonl")
    runs = [run("a", lambda n: n < 9), run("b", lambda n: n < 50), run("c", bool, other)]
    rows = snellen.compare(*runs).leaderboard
    assert [row.model for row in rows] == ["py:b,id=1", "py:a,id=1", "py:c,id=1"]
