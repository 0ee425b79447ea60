import json
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from snellen.store.labels import read_labels
from tests.support.commands import colour_quiz, invoke, write_rows


@pytest.fixture
def ask(origin):
    def asked(path, body=None):
        data = body and json.dumps(body).encode()
        request = Request(origin + path, data, {"Content-Type": "application/json"})
        try:
            response = build_opener(ProxyHandler({})).open(request)
        except HTTPError as error:
            response = error
        assert response.status < 500
        return json.load(response)

    return asked


def test_each_filter_keeps_its_items(ask, quiz):
    expected = {
        "": "01234567",
        "group=half=first": "0123",
        "outcome=wrong": "134567",
        "outcome=wrong&scope=all": "57",
        f"outcome=right&scope={quiz.early}": "0123",
        "status=refused": "7",
        "disagree=1": "13467",
        "text=I'M+SORRY": "7",
        "text=q2": "2",
        "disagree=1&group=half=second&text=surely": "46",
        "status=failed": "",
    }
    found = {
        query: "".join(row["id"][1] for row in ask(f"/api/items?runs={quiz.both}&{query}")["rows"])
        for query in expected
    }
    assert found == expected


def test_pages_hold_every_item_once(ask, run, tmp_path):
    rows = [{"id": n, "question": f"{n}?", "answer": "yes"} for n in range(120)]
    made = run(write_rows(tmp_path / "many.jsonl", rows), lambda p, i: "yes")
    pages = [ask(f"/api/items?runs={made.id}&page={page}")["rows"] for page in (1, 2, 3, 99)]
    assert [row["id"] for page in pages[:3] for row in page] == [str(n) for n in range(120)]
    assert pages[3] == pages[2]
    item = ask(f"/api/item?runs={made.id}&item=50")
    assert (item["previous"], item["next"], item["page"]) == ("49", "51", 2)


def test_the_prompt_is_the_one_that_was_sent(ask, run, tmp_path):
    sent = []
    made = run(colour_quiz(tmp_path, 1), lambda p, i: sent.append(p) or "A", system="Be brief.")
    (prompt,) = ask(f"/api/item?runs={made.id}&item=q0")["prompts"]
    assert prompt["messages"] == [
        {"role": "system", "content": ["Be brief."]},
        {"role": "user", "content": [{"image": "image 1"}, sent[0]]},
    ]


def test_an_imported_run_has_no_prompt(ask, capsys, store, tmp_path):
    replies = write_rows(tmp_path / "replies.jsonl", [{"id": "q0", "reply": "A"}])
    data = colour_quiz(tmp_path, 1)
    made = invoke(capsys, "import", replies, "--benchmark", data, "--store", store, "--json").run
    (prompt,) = ask(f"/api/item?runs={made['id']}&item=q0")["prompts"]
    assert "imported" in prompt["unknown"]


def test_runs_that_ask_different_things_under_one_id_say_so(ask, run):
    ids = ",".join(run("eyechart", lambda p, i: "A", limit=1, seed=seed).id for seed in (0, 1))
    item = ask(f"/api/item?runs={ids}&item=0")["item"]
    assert [bool(each["own_case"]) for each in item["runs"]] == [False, True]
    assert [picture["runs"] for picture in item["pictures"]] == [[0], [1]]
    assert ask(f"/api/items?runs={ids}")["differences"]


def test_runs_of_one_model_are_named_by_what_differs(ask, run, tmp_path):
    def model(prompt, images):
        return "A"

    data = colour_quiz(tmp_path, 1)
    ids = ",".join(run(data, model, id="m", blind=blind).id for blind in (False, True))
    plain, blind = (each["name"] for each in ask(f"/api/items?runs={ids}")["runs"])
    assert blind == f"{plain} · blind"


def test_bad_addresses_are_explained(ask, quiz, judged, tmp_path):
    expected = {
        "/api/items?runs=": "pick one run",
        "/api/items?runs=../runs/x": "has no run",
        f"/api/items?runs={quiz.even},{judged.id}": "one benchmark",
        f"/api/items?runs={quiz.even}&page=0": "page",
        f"/api/items?runs={quiz.even}&status=lost": "status",
        f"/api/item?runs={quiz.even}&item=q99": "no item",
        f"/picture?run={quiz.even}&item={tmp_path}/0.png": "no item",
        f"/picture?run={quiz.even}&item=q0&position=-1": "no picture",
        f"/picture?path={tmp_path}/0.png": "can't be read",
    }
    for path, words in expected.items():
        assert words in ask(path)["error"]


def test_the_labelling_data_is_the_same_whatever_the_judge_said(ask, run, judged, tmp_path):
    other = run(tmp_path / "open.jsonl", lambda p, i: "It flies.", judge=lambda p, i: "Score: 0.3")
    assert other.value != judged.value
    for at in range(1, 7):
        ours, theirs = (ask(f"/api/label?label={each.id}&at={at}") for each in (judged, other))
        assert ours["reply"] == "It flies."
        assert ours | {"run": ""} == theirs | {"run": ""}


def test_a_label_and_a_flag_leave_each_other_alone(ask, judged, store):
    ask("/api/label", {"run": judged.id, "item": "o1", "label": 0.7})
    ask("/api/flag", {"runs": judged.id, "item": "o1", "flagged": True})
    assert read_labels(store, judged.id)["o1"].label == 0.7
    ask("/api/label", {"run": judged.id, "item": "o1", "label": None})
    assert read_labels(store, judged.id)["o1"].flagged


@pytest.mark.parametrize(("item", "label"), [("o1", 2), ("o1", -1), ("o1", "A"), ("o9", 1)])
def test_a_label_off_the_scale_or_for_no_item_is_refused(ask, judged, store, item, label):
    assert ask("/api/label", {"run": judged.id, "item": item, "label": label})["error"]
    assert read_labels(store, judged.id) == {}


def test_a_score_is_rounded_as_the_command_line_rounds_it(ask, run, tmp_path):
    rows = [{"question": f"{n}?", "answer": "yes" if n < 5 else "no"} for n in range(16)]
    made = run(write_rows(tmp_path / "ties.jsonl", rows), lambda p, i: "yes")
    assert made.value == 31.25
    assert ask(f"/api/summaries?runs={made.id}")[0]["figure"] == ["31.2", "[14.2, 55.6]"]


def test_doubtful_replies_are_counted_and_can_be_filtered(ask, run, tmp_path):
    rows = [{"id": reply, "question": reply, "answer": "Kite"} for reply in ("Kites", "Wren")]
    made = run(write_rows(tmp_path / "names.jsonl", rows), lambda p, i: p.split()[0])
    found = ask(f"/api/items?runs={made.id}&doubtful=1")
    assert [row["id"] for row in found["rows"]] == ["Kites"]
    assert "between 0.0 and 50.0" in found["runs"][0]["doubts"][0]
