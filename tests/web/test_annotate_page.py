"""The annotator in a browser."""

import json
import shlex

import PIL.Image
import pytest
from playwright.sync_api import expect

from snellen.core.box import box_from_text
from snellen.core.options import Execution
from snellen.media.picture import decode
from snellen.web.annotate.app import annotator_app
from snellen.web.annotate.drafter import Drafter
from snellen.web.annotate.work import Work
from tests.support.data import load_file
from tests.support.hosted import hosted
from tests.support.openai_server import OpenAIServer, images_of, text_of


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "my pictures"
    (folder / "more").mkdir(parents=True)
    PIL.Image.new("RGB", (800, 600), "tan").save(folder / "a.png")
    PIL.Image.new("CMYK", (300, 400), (255, 0, 0, 0)).save(folder / "more" / "b.tiff")
    return folder


def visit(page, origin):
    page.goto(origin)
    page.locator(".zoom-stage > img").evaluate("image => image.decode()")
    page.evaluate("() => new Promise(requestAnimationFrame)")


def saved_rows(page, folder):
    expect(page.get_by_role("status")).to_have_text("Saved")
    return json.loads((folder / "benchmark.json").read_text())["items"]


def on_screen(page, x, y):
    shown = page.locator(".zoom-stage > img").bounding_box()
    return shown["x"] + x * shown["width"], shown["y"] + y * shown["height"]


def drag(page, start, end, button="left"):
    page.mouse.move(*start)
    page.mouse.down(button=button)
    page.mouse.move(*end, steps=2)
    page.mouse.up(button=button)


def keys(page, *steps):
    """Presses each key, and types each text that is given in a list."""
    for step in steps:
        if isinstance(step, list):
            page.keyboard.insert_text(step[0])
        else:
            page.keyboard.press(step)


def test_a_benchmark_made_by_keyboard_alone_runs_with_the_command_shown(page, serve, folder, cli):
    visit(page, serve(annotator_app(Work(folder))))
    keys(page, "b", ["kite"], "Tab", ["A red kite."], "Escape", "ArrowRight", "Shift+ArrowDown")
    keys(page, "x", ["dog"], "Enter", "o", ["Never finished?"], "Escape", "j")
    keys(page, "o", ["How many?"], "Tab", ["3\nthree"], "Tab", "Enter", ["topic"], "Tab", ["sums"])
    keys(page, "Enter", "c", ["Which colour?"], "Enter", ["red"], "Enter", ["cyan"], "Escape", "2")
    rows = saved_rows(page, folder)
    x1, y1, x2, y2 = rows[0]["box"]
    assert (x1 + x2) / 2 > 0.5
    assert (y2 - y1) * 600 > (x2 - x1) * 800
    expect(page.locator("#run")).to_contain_text("Kept apart: 1 unfinished")
    expect(page.get_by_label("B: 1")).to_be_visible()

    def respond(body):
        replies = {"How many": "three", "colour": "B", "dog": "There is no dog in the picture."}
        return next((said for cue, said in replies.items() if cue in text_of(body)), "Nothing.")

    _, *command, _ = shlex.split(page.locator("#command").inner_text())
    with OpenAIServer(respond) as server:
        outcome = cli(*command, f"openai:m,base_url={server.url}", "--json")
    assert outcome.status == 0, outcome.err
    assert (outcome.run["counts"]["items"], outcome.run["value"]) == (4, 100)
    assert "topic" in outcome.run["groups"]
    assert {row["origin"] for row in rows} == {"person"}

    page.reload()
    page.get_by_role("button", name="Previous picture").click()
    expect(page.get_by_role("button", name="Never finished?")).to_contain_text("unfinished")


@pytest.mark.parametrize("orientation", [6, 5])
def test_a_box_drawn_while_zoomed_on_a_rotated_photo_lands_on_its_pixels(
    page, serve, tmp_path, orientation
):
    upright = PIL.Image.new("RGB", (1200, 1800), "white")
    upright.paste("black", (840, 400, 904, 496))
    undo = {6: PIL.Image.Transpose.ROTATE_90, 5: PIL.Image.Transpose.TRANSPOSE}[orientation]
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    upright.transpose(undo).save(tmp_path / "photo.jpg", exif=exif, quality=95)
    visit(page, serve(annotator_app(Work(tmp_path))))
    page.mouse.move(*on_screen(page, 0.72, 0.25))
    page.mouse.wheel(0, -600)
    expect(page.locator(".zoom-tools")).to_contain_text("×")
    drag(page, (500, 400), (440, 430), "right")

    # Aim at the dark patch where the screen shows it.
    frame = page.locator(".zoom-frame").bounding_box()
    page.screenshot(path=tmp_path / ".screen.png")
    left, top = round(frame["x"]) + 20, round(frame["y"]) + 20
    inner = (left, top, left + frame["width"] - 40, top + frame["height"] - 70)
    x1, y1, x2, y2 = dark_part(PIL.Image.open(tmp_path / ".screen.png").crop(inner))
    assert x2 - x1 > 2 * 64
    drag(page, (left + x1, top + y1), (left + x2, top + y2))
    keys(page, ["patch"])
    saved_rows(page, tmp_path)

    (case,) = load_file(tmp_path / "benchmark.json").cases
    seen, _ = decode(case.item.images[0])
    corners = zip(box_from_text(case.gold[0]).corners, seen.size * 2, strict=True)
    assert dark_part(seen) == (840, 400, 904, 496)
    assert [share * side for share, side in corners] == pytest.approx(dark_part(seen), abs=1)


def dark_part(pixels):
    return pixels.convert("L").point(lambda value: 255 * (value < 128)).getbbox()


def test_boxes_are_moved_resized_and_deleted_and_each_step_is_undone(page, serve, folder):
    def boxes():
        return [pytest.approx(row["box"], abs=0.004) for row in saved_rows(page, folder)]

    visit(page, serve(annotator_app(Work(folder))))
    drag(page, on_screen(page, 0.4, 0.5), on_screen(page, 0.2, 0.2))
    page.keyboard.type("kite")
    drag(page, on_screen(page, 0.3, 0.3), on_screen(page, 0.5, 0.02))
    assert boxes() == [[0.4, 0, 0.6, 0.3]]
    drag(page, on_screen(page, 0.605, 0.305), on_screen(page, 0.805, 0.405))
    assert boxes() == [[0.4, 0, 0.8, 0.4]]
    (before,) = saved_rows(page, folder)
    expect(page.get_by_label("≥10%: 1")).to_be_visible()
    page.get_by_label("Absent from this picture").check()
    assert saved_rows(page, folder)[0]["box"] == "absent"
    keys(page, "Delete", "j")
    assert boxes() == []

    keys(page, "Control+z", "Control+z")
    assert saved_rows(page, folder) == [before]
    expect(page.get_by_role("heading", name="a.png")).to_be_visible()
    keys(page, "Control+z", "Control+z")
    assert boxes() == [[0.2, 0.2, 0.4, 0.5]]
    keys(page, "e", "Control+z")
    expect(page.get_by_label("Find the")).to_have_value("")
    expect(page.get_by_label("Find the")).to_be_focused()
    keys(page, "Control+Shift+z", "Control+Shift+z")
    assert boxes() == [[0.4, 0, 0.6, 0.3]]


def test_drafts_stay_out_until_accepted_and_record_their_origin(page, serve, folder, tmp_path):
    questions = ["What colour is grass?", "What is on the left?", "What is on the right?"]
    options = ["green", "blue", "pink", "grey"]
    proposals = [{"question": text, "options": options, "answer": "green"} for text in questions]
    replies = iter(["A nice picture.", f"Here you are:\n```json\n{json.dumps(proposals)}\n```"])

    def respond(body):
        if images_of(body):
            return next(replies)
        return "green" if "grass" in text_of(body) else "A"

    with OpenAIServer(respond) as server:
        drafter = Drafter(hosted("openai", server.url), Execution(store=tmp_path / "store"))
        visit(page, serve(annotator_app(Work(folder), drafter)))
        keys(page, "d")
        expect(page.get_by_role("alert")).to_contain_text('It wrote: "A nice picture."')
        keys(page, "d")
        expect(page.locator("#open")).to_contain_text("right every time without the picture")
        expect(page.get_by_role("status")).to_have_text("Saved")
        assert not (folder / "benchmark.json").exists()

        keys(page, "a", "e", "End", [" Look closely."], "Escape", "a", "r", "p")
        expect(page.locator("#open")).to_contain_text("didn't get this without the picture")
        rows = saved_rows(page, folder)
    assert [(row["question"], row["origin"], row["answered_blind"]) for row in rows] == [
        (questions[0], f"drafted by {drafter.label}, accepted", "yes"),
        (f"{questions[1]} Look closely.", f"drafted by {drafter.label}, edited", "no"),
    ]
    assert [row["options"]["ABCD".index(row["answer"])] for row in rows] == ["green", "green"]
    assert rows[0]["answer"] != rows[1]["answer"]
    expect(page.get_by_role("button", name=questions[2])).to_contain_text("rejected")


def test_markup_in_a_question_or_a_file_name_shows_as_text(page, serve, tmp_path):
    markup = "<img src=x onerror=alert(1)>&amp;"
    PIL.Image.new("RGB", (80, 60)).save(tmp_path / f"{markup}.png")
    visit(page, serve(annotator_app(Work(tmp_path))))
    keys(page, "o", [markup], "Tab", ["<b>yes</b>"], "Escape", "b", [markup], "Escape")
    assert saved_rows(page, tmp_path)[0]["question"] == markup
    page.reload()
    expect(page.locator("#caption h2")).to_have_text(f"{markup}.png")
    expect(page.locator(".entry .title, .box-label")).to_have_text([markup] * 3)
    assert page.locator("img[src=x], b").count() == 0


def test_a_second_tab_overwrites_nothing_and_loses_nothing(page, serve, folder):
    origin, other = serve(annotator_app(Work(folder))), page.context.new_page()
    visit(page, origin)
    visit(other, origin)
    keys(other, "x", ["dog"])
    saved_rows(other, folder)
    keys(page, "x", ["cat"])
    expect(page.get_by_role("alert")).to_contain_text("changed in another tab")
    expect(page.get_by_role("status")).to_have_text("Not saved")
    assert [row["object"] for row in saved_rows(other, folder)] == ["dog"]
    page.get_by_role("button", name="Reload the file").click()
    assert [row["object"] for row in saved_rows(page, folder)] == ["dog", "cat"]

    keys(page, "n", "e", "End", [" asleep"])
    saved_rows(page, folder)
    keys(other, [" barking"])
    other.get_by_role("button", name="Reload the file").click()
    expect(other.locator("#messages")).to_contain_text("Dropped 1 unsaved change")
    assert [row["object"] for row in saved_rows(other, folder)] == ["dog asleep", "cat"]


def test_an_empty_folder_and_a_broken_picture_say_so(page, serve, tmp_path):
    page.goto(serve(annotator_app(Work(tmp_path))))
    expect(page.get_by_role("heading", name="No pictures in this folder")).to_be_visible()
    (tmp_path / "a.jpg").write_text("<html>")
    page.get_by_role("button", name="Look again").click()
    expect(page.locator("#canvas")).to_contain_text("it is a web page, not a picture")
    expect(page.get_by_role("button", name="Box", exact=True)).to_be_disabled()
