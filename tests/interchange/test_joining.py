import pytest
from PIL import Image

PETS = ["cat", "dog", "eel", "hen"]


@pytest.fixture
def quiz(shell):
    rows = [
        {"id": f"q{at}", "question": f"Which is pet {at}?", "options": PETS, "answer": pet}
        for at, pet in enumerate(PETS)
    ]
    return shell.write("quiz.jsonl", rows)


def scores(run):
    return {item["id"]: item["score"] for item in run.items}


def log(order, options=PETS):
    lines = "\n".join(map("{}. {}".format, "ABCD", options))
    return [
        {"doc_id": at, "input": f"Which is pet {pet}?\n{lines}", "filtered_resps": "ABCD"[pet]}
        for at, pet in enumerate(order)
    ]


def test_replies_join_by_id_and_what_is_left_over_is_named(shell, quiz):
    file = shell.write("m.csv", "ID;Reply\nq2;eel\nq0;B\nq9;A\nq1;\n")
    run = shell.imported(file, quiz, status=3)
    assert scores(run) == {"q0": 0, "q1": 0, "q2": 1, "q3": None}
    assert (run.counts["pending"], run.counts["unreadable"]) == (1, 1)
    assert "1 reply left out, because the data has no such item: q9" in shell.err
    assert "1 item without a reply, so pending: q3" in shell.err


def test_a_repeated_id_counts_each_time_unless_the_first_call_failed(shell, quiz):
    replies = [("q0", None), ("q1", "B"), ("q2", "C"), ("q3", "D"), ("q0", "A"), ("q1", "A")]
    run = shell.imported(shell.write("m.jsonl", [{"id": i, "reply": r} for i, r in replies]), quiz)
    assert scores(run) == {"q0": 1, "q1": 1, "q1#2": 0, "q2": 1, "q3": 1}
    assert "1 id repeated" in shell.err
    assert "1 failed call replaced by a later row: q0" in shell.err


def test_imports_of_the_same_items_share_a_protocol_and_differ_by_their_replies(shell):
    def imported(replies, *options):
        rows = [{"id": at, "answer": "B", "reply": reply} for at, reply in replies]
        return shell.imported(shell.write("m.jsonl", rows), "seed-bench", *options)

    first, again = imported([(1, "A"), (2, "B")]), imported([(2, "B"), (1, "A")])
    other, renamed = imported([(1, "B"), (2, "B")]), imported([(1, "A"), (2, "B")], "--name", "x")
    assert first.id == again.id
    assert len({first.id, other.id, renamed.id}) == 3
    assert first.protocol.id == other.protocol.id == renamed.protocol.id
    assert (renamed.model, first.protocol.max_tokens) == ("x", None)
    assert imported([(1, "A"), (2, "B")], "--parser", "strict").protocol.id != first.protocol.id


@pytest.mark.parametrize(
    ("order", "how"), [((0, 1, 2, 3), "by position"), ((2, 0, 3, 1), "by their questions")]
)
def test_a_position_counts_only_where_the_question_agrees(shell, quiz, order, how):
    assert shell.imported(shell.write("log.jsonl", log(order)), quiz).value == 100
    assert how in shell.err


def test_a_position_alone_joins_nothing(shell):
    key = shell.write("key.csv", "index,question,A,B,answer\n0,Pet?,cat,dog,A\n1,Fish?,eel,hen,A\n")
    file = shell.write("log.jsonl", [{"doc_id": at, "filtered_resps": "A"} for at in range(2)])
    assert "no reply fits" in shell.refusal("import", file, "--benchmark", "mmstar", "--data", key)


def test_letters_are_not_joined_to_options_in_another_order(shell, quiz):
    file = shell.write("log.jsonl", log(range(4), PETS[::-1]))
    assert "no reply fits" in shell.refusal("import", file, "--benchmark", quiz)


def test_an_id_that_names_another_question_is_not_trusted(shell, quiz):
    rows = [{"id": f"q{n}", "question": f"Which is pet {n % 3}?", "reply": "A"} for n in range(4)]
    run = shell.imported(shell.write("m.jsonl", rows), quiz, status=3)
    assert scores(run) == {"q0": 1, "q1": 0, "q2": 0, "q3": None}


def test_a_limited_log_is_complete_without_the_other_items(shell, quiz):
    shell.write("1_results.json", {"config": {"limit": 2.0}})
    run = shell.imported(shell.write("1_samples_quiz.jsonl", log(range(2))), quiz)
    assert scores(run) == {"q0": 1, "q1": 1}


def test_the_key_overrides_the_file_s_own_answers(shell):
    file = shell.write("m.jsonl", [{"question_id": "5", "prediction": "A", "gt_answer": "A"}])
    key = shell.write("key.csv", "question_id,answer\n5,C\n")
    assert shell.imported(file, "seed-bench", "--data", key).items[0]["gold"] == ["C"]


def test_a_data_file_serves_without_its_images(shell):
    quiz = shell.write("quiz.csv", "question,answer,image\nHow many?,2,a.png\nAnd here?,3,b.png\n")
    Image.new("RGB", (8, 8)).save(shell.folder / "a.png")
    run = shell.imported(shell.write("m.csv", "id,reply\n1,two\n2,3\n"), quiz)
    assert scores(run) == {"1": 1, "2": 1}


def test_a_mapping_gives_the_items_and_the_scoring(shell):
    shell.write("rows.csv", "key,ask,picks,right\nk,Pet?,cat|dog,1\n")
    mapping = (
        'path = "rows.csv"\nanswer_is = "index0"\n[protocol]\nparser = "strict"\n'
        '[columns]\nid = "key"\nquestion = "ask"\noptions = "picks"\nanswer = "right"\n'
    )
    run = shell.imported(shell.write("m.csv", "id,reply\nk,B\n"), shell.write("b.toml", mapping))
    assert (run.value, run.protocol.parser) == (100, "strict@2")


def test_a_torn_line_is_named_and_its_item_is_pending(shell, quiz):
    whole = "".join(f'{{"id": "q{n}", "reply": "A"}}\n' for n in range(3))
    run = shell.imported(shell.write("m.jsonl", whole + '{"id": "q3", "rep'), quiz, status=3)
    assert run.counts["pending"] == 1
    assert "m.jsonl, row 4: it is not valid JSON" in shell.err


@pytest.mark.parametrize(
    ("name", "warned"),
    [("llava_MMMU_Pro.csv", True), ("llava_MMStar.csv", False), ("llava_somme.csv", False)],
)
def test_a_file_that_is_named_for_another_benchmark_draws_a_warning(shell, name, warned):
    file = shell.write(name, "index,question,A,B,answer,prediction\n1,Pet?,cat,dog,A,A\n")
    shell.imported(file, "mmstar")
    assert ("suggests mmmu-pro, but it is scored as mmstar" in shell.err) == warned
    assert ("Check --benchmark" in shell.err) == warned
