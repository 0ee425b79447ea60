import json
import shlex

from playwright.sync_api import expect

from tests.support.commands import colour_quiz, right_where, write_rows


def test_the_keyboard_goes_from_suspects_to_a_corrected_leaderboard(
    cli, page, origin, run, store, tmp_path
):
    data = colour_quiz(tmp_path, 16)
    misses = {"early": {1, 5, 9}, "late": {1, 5, 9, 2, 6}, "keen": {5, 9, 14, 15}}
    runs = [
        run(data, right_where(lambda n, own=own: n not in own), name=name)
        for name, own in misses.items()
    ]
    page.goto(f"{origin}/?runs={','.join(each.id for each in runs)}&item=q3")
    page.get_by_role("button", name="Flag wrong gold").click()
    expect(page.get_by_text("Gold is flagged as wrong")).to_be_visible()
    page.get_by_role("link", name="Review").click()
    for number, (item, key) in enumerate((("q3", "k"), ("q5", "d"), ("q9", "1"), ("q1", "c")), 1):
        expect(page.get_by_text(f"Suspect {number}: item {item}")).to_be_visible()
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_contain_text("4 of")
    page.keyboard.press("l")
    expect(page.get_by_text("The order of the models changes.")).to_be_visible()
    expect(page.locator("tbody tr")).to_contain_text(["early93.3", "late80.0", "keen73.3"])
    expect(page.get_by_text("flatters them")).to_be_visible()
    (file,) = (store / "corrections").iterdir()
    answers = {row["id"]: row["answer"] for row in map(json.loads, file.read_text().splitlines())}
    assert answers == {"q3": "D", "q5": None, "q9": "A", "q1": "C"}
    stored = cli(*shlex.split(page.locator("pre").inner_text())[1:], "--json").json["runs"]
    assert [round(each["value"], 1) for each in stored] == [93.3, 80.0, 73.3]


def test_an_answer_can_be_typed_and_taken_back_and_stays_text(page, origin, run, store, tmp_path):
    rows = [{"id": n, "question": f"Thing {n}?", "answer": "cat" if n else "dog"} for n in range(6)]
    made = run(write_rows(tmp_path / "open.jsonl", rows), lambda prompt, images: "cat")
    page.goto(f"{origin}/?review={made.id}")
    expect(page.get_by_text("Correct to cat")).to_be_visible()
    page.keyboard.press("e")
    page.keyboard.type("<b>duck</b>\n")
    expect(page.get_by_text("0 items kept, 1 corrected, 0 dropped.")).to_be_visible()
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_label("Another answer")).to_have_value("<b>duck</b>")
    page.keyboard.press("Delete")
    expect(page.get_by_role("status")).to_have_text("0 of 1 decided")
    assert [file.read_text() for file in (store / "corrections").iterdir()] == [""]
