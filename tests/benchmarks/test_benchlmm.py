import json
import shutil

import pytest
from aiohttp import web

from snellen.benchmarks.benchmark import Wanted
from snellen.benchmarks.builtin import benchlmm
from snellen.benchmarks.builtin.benchlmm import STYLES, load
from snellen.planning.plan import fingerprint
from tests.support.commands import colour_quiz, write_rows
from tests.support.hub_copies import SECRET, png
from tests.support.openai_server import OpenAIServer, images_of, text_of

SHORT = "\nAnswer the question using a single word or phrase."
ACTIONS = "What next? (A) Wait. (B) Paint it. (C) Leave. Please give the anwser."


@pytest.fixture
def copy(tmp_path):
    """In the authors' layout. Sketches have four questions, and every other style two."""
    root = tmp_path / "BenchLMM"
    (root / "jsonl").mkdir(parents=True)
    for style in STYLES:
        rows = []
        for n in range(4 if style.name == "sketch" else 2):
            image = root / "imgs" / style.folder / style.stem / f"{n}.png"
            image.parent.mkdir(parents=True, exist_ok=True)
            image.write_bytes(png("red"))
            text, answer = (
                (ACTIONS, "(B) Paint it.") if style.actions else (f"Hue?{SHORT}", "red / ruby")
            )
            if style.name == "driving":
                text, answer = f"Q: {text}", "A: red"
            row = {"question_id": n, "image": f"{style.stem}/{n}.png", "triple": SECRET}
            rows.append(row | {"text": f"{text[:3]}{style.name} {n} {text[3:]}", "answer": answer})
        write_rows(root / f"jsonl/Benchmark_{style.stem}.jsonl", rows)
    return root


def judge(text):
    return "1.0" if 'Reply: "crimson"' in text or 'Reply: "red"' in text else "0.0"


@pytest.fixture
def ask(cli, copy, monkeypatch):
    """Runs a model that gives `reply(text)`, or where that is None the right answer."""
    with OpenAIServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)

        def run(*flags, reply=lambda text: None, judged=True):
            def respond(body):
                text = text_of(body)
                if body["model"] == "judge":
                    return judge(text)
                said = reply(text)
                return ("B" if "(B)" in text else "red") if said is None else said

            server.respond = respond
            flags += ("--judge", "openai:judge") * judged
            return cli("run", "benchlmm", "--data", copy, "-m", "openai:m", *flags, "--json").run

        run.requests = server.requests
        yield run


@pytest.mark.parametrize("protocol", ["standard", "official"])
def test_the_gold_answer_earns_full_marks_and_actions_need_no_judge(ask, protocol):
    run = ask("--protocol", protocol)
    assert (run["value"], run["counts"]["answered"]) == (pytest.approx(100), 32)
    judged = [text_of(body) for body in ask.requests if body["model"] == "judge"]
    assert len(judged) == 28
    assert all('Question: "' in text and "next?" not in text for text in judged)
    assert SECRET not in json.dumps(ask.requests)


def test_an_empty_reply_earns_nothing_and_stays_in_the_mean(ask):
    run = ask("--protocol", "official", reply=lambda text: "" if "sketch" in text else None)
    assert (run["counts"]["unreadable"], run["metrics"]["artistic"]) == (4, pytest.approx(80))


def test_the_model_gets_the_authors_own_words(ask, copy):
    ask(judged=False)
    files = copy.glob("jsonl/*.jsonl")
    texts = {json.loads(line)["text"] for file in files for line in file.read_text().splitlines()}
    assert {text_of(body) for body in ask.requests} == texts
    assert all(images_of(body) == [png("red")] for body in ask.requests)


def test_the_headline_is_the_mean_of_groups_of_equal_styles(ask):
    run = ask(reply=lambda text: "blue" if "sketch" in text or "mri 0" in text else None)
    wanted = {"score": 90, "artistic": 80, "sensor": 90, "application": 100, "same-words": 90}
    assert run["metrics"] == pytest.approx(wanted)


def test_without_a_judge_the_rule_has_its_own_name_and_a_judge_can_follow(cli, ask):
    run = ask(reply=lambda text: "crimson" if "tattoo" in text else None, judged=False)
    assert run["metrics"]["same-words"] == pytest.approx(100 * 14 / 15)
    assert (run["value"], run["styles"]["metric"]) == (None, "same-words")
    judged = cli("score", run["id"], "--judge", "openai:judge", "--json").run
    assert judged["value"] == pytest.approx(100)


@pytest.mark.parametrize("judged", [True, False])
def test_a_refused_style_shows_as_refused(cli, ask, judged):
    sorry = "I'm sorry, but I can't help with medical images."
    run = ask(reply=lambda text: sorry if "mri" in text else None, judged=judged)
    refused = [
        (each["style"], each["value"]) for each in run["styles"]["styles"] if each["refused"]
    ]
    assert refused == [("mri", None)]
    lines = [line.split() for line in cli("show", run["id"]).out.splitlines()]
    assert [line[1] for line in lines if line[:1] == ["mri"]] == ["refused"]


def test_compare_gives_the_paired_gain_of_spe_by_style(cli, ask):
    plain = ask(reply=lambda text: "blue" if "sketch" in text else None)
    spe = ask("--prompt", "spe")
    (pair,) = cli("compare", spe["id"], plain["id"], "--vary", "prompt", "--json").json["pairs"]
    gains = {style: each["difference"] for style, each in pair["groups"]["style"].items()}
    assert gains == pytest.approx({each.name: 100 * (each.name == "sketch") for each in STYLES})


def test_each_styles_drop_from_common_photos_is_unpaired(cli, ask, tmp_path):
    run = ask(reply=lambda text: "blue" if "sketch" in text else None)["id"]
    (tmp_path / "always.py").write_text("def a(prompt, images): return 'A'")
    photos = cli("run", colour_quiz(tmp_path, 8), "-m", "py:always.py:a", "--json").run["id"]
    common = cli("show", run, "--common", photos, "--json").json["common"]
    drops = {each["style"]: each["drop"] for each in common["styles"]}
    assert (common["paired"], drops["sketch"], drops["ct"]) == (False, 25, -75)
    assert "It is unpaired" in cli("show", run, "--common", photos).out
    assert 'a group "style"' in cli("show", photos, "--common", run).err


def test_a_copy_without_images_says_how_to_get_them(cli, copy):
    shutil.rmtree(copy / "imgs/Med")
    outcome = cli("run", "benchlmm", "--data", copy, "-m", "py:os:getenv")
    assert (outcome.status, "no images in Med. Clone" in outcome.err) == (2, True)


def test_the_archives_are_downloaded_once(cli, copy, tmp_path, monkeypatch):
    class Archives(OpenAIServer):
        def routes(self):
            return [web.static("/zips", tmp_path)]

    for name in ("jsonl", "imgs"):
        shutil.make_archive(tmp_path / name, "zip", tmp_path, f"BenchLMM/{name}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with Archives() as server:
        monkeypatch.setattr(benchlmm, "ARCHIVES", [f"{server.origin}/zips/lost.zip"])
        assert "pass that folder with --data" in cli("fetch", "benchlmm").err
        urls = [f"{server.origin}/zips/{name}.zip" for name in ("jsonl", "imgs")]
        monkeypatch.setattr(benchlmm, "ARCHIVES", urls)
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
        assert "HF_HUB_OFFLINE is set" in cli("check", "benchlmm").err
        monkeypatch.delenv("HF_HUB_OFFLINE")
        assert "32 items" in cli("fetch", "benchlmm").out
    assert fingerprint(load(Wanted()).cases) == fingerprint(load(Wanted(data=copy)).cases)


def test_two_models_answers_in_one_folder_are_refused(cli, copy, tmp_path):
    for model in ("a", "b"):
        write_rows(tmp_path / f"{model}_MRI.jsonl", [{"question_id": 0, "model_output": "red"}])
    outcome = cli("import", tmp_path, "--benchmark", "benchlmm", "--data", copy)
    assert (outcome.status, "both answer mri" in outcome.err) == (2, True)


def test_the_real_questions_load_with_the_actions_of_their_metadata(shared):
    folder = shared / "data/recorded/benchlmm"
    cases = load(Wanted(data=folder)).cases
    assert len({case.item.id for case in cases}) == sum(style.items for style in STYLES) == 1967
    for style in (each for each in STYLES if each.actions):
        own = [case for case in cases if case.item.groups["style"] == (style.name,)]
        listed = json.loads((folder / f"jsonl/{style.stem}_meta_data.json").read_text())
        assert [(len(case.item.options), case.gold) for case in own] == [
            (len(each["actions"]), ("ABCDEFGH"[each["answer_index"]],)) for each in listed
        ]


def test_the_real_answers_give_the_regression_values(cli, shared):
    folder = shared / "data/recorded"
    expected = {
        each["benchmark"].split()[1]: each["value"]
        for each in json.loads((folder / "expected.json").read_text())
        if each["benchmark"].startswith("BenchLMM") and each["kind"] == "recomputed"
    }
    flags = ("--benchmark", "benchlmm", "--data", folder / "benchlmm", "--json")
    outcome = cli("import", folder / "benchlmm/results", *flags)
    values = {each["style"]: each["value"] for each in outcome.run["styles"]["styles"]}
    values["ct"] *= (
        99 / 100
    )  # The row without an answer counts as wrong there, and not at all here.
    found = {style.stem: values[style.name] for style in STYLES if style.name != "medical-x-ray"}
    assert found == pytest.approx(expected, abs=1e-3)
    assert (outcome.status, outcome.run["counts"]["pending"]) == (3, 100)
    one = cli("import", folder / "benchlmm/results/answers_Benchmark_AD.jsonl", *flags)
    assert (one.status, one.run["metrics"]["same-words"]) == (0, pytest.approx(expected["AD"]))
