"""The annotator in a browser."""

import asyncio
import json
import re
import shlex
import shutil
import threading
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path

import PIL.Image
import pytest
from PIL import ImageColor
from playwright.sync_api import expect

import snellen
from snellen.core.box import box_from_text
from snellen.core.options import Execution
from snellen.media.picture import decode
from snellen.web.annotate.app import annotator_app
from snellen.web.annotate.drafter import Drafter
from snellen.web.annotate.work import Work
from tests.support.browser import serving
from tests.support.data import load_file
from tests.support.hosted import hosted
from tests.support.loopback import HANG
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
    keys(page, "x", ["dog"], "Escape", "o", ["Never finished?"], "Escape", "j")
    keys(page, "o", ["How many?"], "Tab", ["3\nthree"], "Tab", "Enter", ["topic"], "Tab", ["sums"])
    keys(page, "Escape", "c", ["Which colour?"], "Enter", ["red"], "Enter", ["cyan"], "Escape", "2")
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
    keys(page, "Escape", "Delete", "j")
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


def test_an_empty_folder_and_a_broken_picture_say_so(page, serve, tmp_path):
    page.goto(serve(annotator_app(Work(tmp_path))))
    expect(page.get_by_role("heading", name="No pictures in this folder")).to_be_visible()
    (tmp_path / "a.jpg").write_text("<html>")
    page.get_by_role("button", name="Look again").click()
    expect(page.locator("#canvas")).to_contain_text("it is a web page, not a picture")
    expect(page.get_by_role("button", name="Box", exact=True)).to_be_disabled()


class Servers(ExitStack):
    """An annotator that is stopped and started again on one port."""

    origin = None

    def start(self, folder):
        self.close()
        port = int(self.origin.rpartition(":")[2]) if self.origin else 0
        self.origin = self.enter_context(serving(annotator_app(Work(folder)), port))
        return self.origin


@pytest.fixture
def servers():
    with Servers() as stack:
        yield stack


@pytest.fixture
def tab(page):
    """A page that can be reloaded with unsaved changes, which `page` counts as a fault."""
    opened, faults = page.context.new_page(), []
    opened.on("pageerror", faults.append)
    yield opened
    assert not faults


def paint(folder, *names):
    folder.mkdir(exist_ok=True)
    for name in names:
        PIL.Image.new("RGB", (80, 60), Path(name).stem).save(folder / name)
    return folder


def ask(page, question):
    keys(page, "o", [question], "Enter", ["yes"], "Escape")


def asked(page, folder):
    return [(row["image"], row["question"]) for row in saved_rows(page, folder)]


def test_a_tab_keeps_to_its_pictures_and_its_folder_over_a_restart(tab, servers, tmp_path):
    folder, other = paint(tmp_path / "one", "blue.png", "red.png"), tmp_path / "two"
    visit(tab, servers.start(folder))
    servers.start(paint(folder, "aqua.png"))
    keys(tab, "j")
    ask(tab, "Red?")
    assert asked(tab, folder) == [("red.png", "Red?")]
    expect(tab.locator("#caption")).to_contain_text(re.compile("red.png.*3 of 3"))
    shown = tab.request.get(tab.locator(".zoom-stage > img").evaluate("image => image.src"))
    assert PIL.Image.open(BytesIO(shown.body())).getpixel((0, 0)) == (255, 0, 0)

    before = shutil.copytree(folder, other).joinpath("benchmark.json").read_bytes()
    servers.start(other)
    ask(tab, "Mine?")
    expect(tab.get_by_role("alert")).to_contain_text("now serves another benchmark")
    tab.reload()
    assert asked(tab, other) == [("red.png", "Red?")]
    assert (other / "benchmark.json").read_bytes() == before
    servers.start(folder)
    tab.reload()
    assert asked(tab, folder) == [("red.png", "Red?"), ("red.png", "Mine?")]


def test_an_entry_follows_a_rename_and_no_entry_blocks_the_others(page, servers, tmp_path):
    folder = paint(tmp_path, "blue.png", "green.png", "red.png")
    visit(page, servers.start(folder))
    (folder / "blue.png").rename(folder / "navy.png")
    servers.start(folder)
    ask(page, "Blue?")
    assert asked(page, folder) == [("navy.png", "Blue?")]
    expect(page.locator("#caption h2")).to_have_text("navy.png")

    keys(page, "k")
    page.locator(".zoom-stage > img").evaluate("image => image.decode()")
    (folder / "green.png").unlink()
    ask(page, "Green?")
    expect(page.get_by_label("Entries without a picture")).to_contain_text("Green? · yes")
    keys(page, "j", "x")
    page.get_by_label("Find the").evaluate(
        "input => Object.assign(input, { value: '\\ud800' }).dispatchEvent(new Event('input'))"
    )
    expect(page.get_by_role("alert")).to_contain_text("One change is not saved")
    keys(page, "Escape")
    ask(page, "Still saved?")
    expect(page.locator("#run")).to_contain_text("2 items")
    keys(page, "p", "Delete")
    assert asked(page, folder) == [("navy.png", "Blue?"), ("navy.png", "Still saved?")]


def test_entries_without_a_picture_are_listed_moved_and_deleted(page, servers, tmp_path, cli):
    folder = paint(tmp_path / "one", "blue.png", "red.png")
    visit(page, servers.start(folder))
    keys(page, "o", ["Unfinished?"], "Escape", "j")
    ask(page, "Red?")
    ask(page, "Round?")
    saved_rows(page, folder)
    (folder / "blue.png").rename(folder / "navy.png")
    PIL.Image.new("RGB", (80, 60), "pink").save(folder / "red.png")
    visit(page, servers.start(folder))
    expect(page.locator("#messages")).to_contain_text("blue.png is now navy.png")
    expect(page.locator(".entry .title")).to_have_text("Unfinished?")
    orphans = page.get_by_label("Entries without a picture")
    expect(orphans).to_contain_text("red.png is now another picture")
    assert "is not the picture that was annotated" in cli("check", folder).out

    orphans.get_by_role("button", name="Delete").first.dblclick()
    orphans.get_by_role("button", name="Move here").click()
    assert asked(page, folder) == [("navy.png", "Round?")]
    expect(orphans).to_be_hidden()
    assert cli("check", folder).status == 0


def test_a_model_that_hangs_holds_nothing_up_and_can_be_cancelled(page, serve, tmp_path):
    colours = ("aqua", "blue", "gold", "lime", "pink", "red", "tan")
    folder = paint(tmp_path / "one", *(f"{colour}.png" for colour in colours))
    with OpenAIServer(lambda body: HANG) as server:
        drafter = Drafter(hosted("openai", server.url), Execution(store=tmp_path / "store"))
        visit(page, serve(annotator_app(Work(folder), drafter)))
        keys(page, *"djdjdjdjdjdjd")
        expect(page.get_by_role("button", name="Cancel 7 requests")).to_be_visible()
        ask(page, "Saved?")
        assert asked(page, folder) == [("tan.png", "Saved?")]
        page.reload()
        expect(page.locator(".entry .title")).to_have_text("Saved?")
        keys(page, "d", "s")
        expect(page.get_by_role("button", name="Draft questions")).to_be_enabled()

        server.respond = lambda body: json.dumps(proposal("Which?"))
        keys(page, "d")
        expect(page.get_by_label("Question", exact=True)).to_have_value("Which?")


def proposal(question):
    return {"question": question, "options": ["red", "blue"], "answer": "red"}


def test_typing_never_runs_a_shortcut_and_an_absent_object_keeps_its_box(page, serve, folder):
    visit(page, serve(annotator_app(Work(folder))))
    keys(
        page, "b", ["kite"], "Enter", ["Red."], "Enter", *"bex", "Backspace", "Escape", "Backspace"
    )
    (kite,) = saved_rows(page, folder)
    assert (kite["object"], kite["description"]) == ("kite", "Red.\nbe")
    page.get_by_label("Absent from this picture").check()
    keys(page, "Backspace", "Delete")
    assert saved_rows(page, folder)[0]["box"] == "absent"
    page.reload()
    page.locator(".entry").click()
    page.get_by_label("Absent from this picture").uncheck()
    assert saved_rows(page, folder) == [kite]

    keys(page, "Escape", "c", ["Which?"], "Enter", "a", "Enter", "b", *["Enter"] * 3, "x")
    page.get_by_label("B is right").click()
    keys(page, "Backspace", "Delete", "x")
    assert [row.get("options") for row in saved_rows(page, folder)] == [None, ["a", "b", "x"]]


def test_drafts_are_no_step_to_undo_and_a_double_click_accepts_one(page, serve, folder, tmp_path):
    arrive = threading.Event()

    async def respond(body):
        await asyncio.to_thread(arrive.wait, 60)
        return json.dumps([proposal(f"Which {n}?") for n in "xyz"]) if images_of(body) else "?"

    with OpenAIServer(respond) as server:
        drafter = Drafter(hosted("openai", server.url), Execution(store=tmp_path / "store"))
        visit(page, serve(annotator_app(Work(folder), drafter)))
        keys(page, "d", "o", ["A slip"])
        arrive.set()
        expect(page.locator(".entry.waiting")).to_have_count(3)
        keys(page, "Control+z")
        expect(page.get_by_label("Question", exact=True)).to_have_value("")
        expect(page.locator(".entry.waiting")).to_have_count(3)

        keys(page, "Escape", "Delete", "n")
        expect(page.get_by_role("button", name="Cancel")).to_be_hidden()
        page.get_by_role("button", name="Accept").click()
        # The second click of a double click, on the next draft's button.
        page.get_by_role("button", name="Accept").dispatch_event("click", {"detail": 2})
        assert asked(page, folder) == [("a.png", "Which x?")]
        page.keyboard.down("a")
        page.keyboard.down("a")
        assert asked(page, folder) == [("a.png", "Which x?"), ("a.png", "Which y?")]


def test_two_tabs_merge_their_work_and_a_conflict_keeps_both_versions(page, tab, serve, folder):
    def objects(page):
        return [row["object"] for row in saved_rows(page, folder)]

    origin = serve(annotator_app(Work(folder)))
    visit(page, origin)
    visit(tab, origin)
    keys(tab, "x", ["dog"])
    saved_rows(tab, folder)
    keys(page, "x", ["cat"])
    assert objects(page) == ["dog", "cat"]

    keys(page, "Escape", "p", "e", "End", [" asleep"])
    saved_rows(page, folder)
    keys(tab, [" barking"])
    expect(tab.get_by_role("alert")).to_contain_text("Theirs: dog asleep")
    keys(tab, [" loudly"])
    assert objects(tab) == ["dog asleep", "cat"]
    tab.reload()
    expect(tab.get_by_role("alert")).to_contain_text("Yours: dog barking loudly")
    tab.get_by_role("button", name="Use mine").click()
    assert objects(tab) == ["dog barking loudly", "cat"]


def test_a_picture_has_one_item_for_an_object(page, serve, folder):
    visit(page, serve(annotator_app(Work(folder))))
    keys(page, "b", ["cat"], "Escape", "b", ["Cat"], "Escape", "Delete", "x", ["the cat"], "Escape")
    expect(page.locator("#open")).to_contain_text('another entry for "the cat"')
    assert [row["object"] for row in saved_rows(page, folder)] == ["cat"]
    keys(page, "p", "Delete")
    assert [row["box"] for row in saved_rows(page, folder)] == ["absent"]
    expect(page.locator(".entry")).to_contain_text("in benchmark")


@pytest.mark.parametrize(
    ("kind", "steps", "answers", "metric"),
    [
        (
            "class",
            ["l", ["sky"], "Enter", ["leaf"], "Enter", "s", "Tab", "Enter", "Escape", "2"],
            ["sky", "leaf", "sky", "leaf"],
            "macro_f1",
        ),
        (
            "set",
            ["t", ["sky, wet"], "Enter", ["leaf, w"], "Tab", "Enter", "Escape", *"3231jx"],
            [["sky", "wet"], ["leaf", "wet"], ["wet", "sky"], []],
            "f1",
        ),
        (
            "fields",
            [
                *("f", ["shop"], "Enter", "N", "Enter", ["total"], "Enter", "3", "Enter", "Enter"),
                *("Enter", "4", "Enter", "S", "Enter", "Tab", ["tip"], "Enter", "1"),
            ],
            [
                {"shop": "N", "total": "3"},
                {"shop": None, "total": "4"},
                {"shop": "S", "total": None, "tip": "1"},
            ],
            "field_accuracy",
        ),
        (
            "transcript",
            ["w", ["Dear Jo,"], "Enter", ["Hello."], "Control+Enter", ['["007"]']],
            ["Dear Jo,\nHello.", '["007"]'],
            "cer",
        ),
    ],
)
def test_labels_are_given_by_keyboard_and_run_with_their_kind(
    page, serve, tmp_path, kind, steps, answers, metric
):
    names = ["blue.png", "green.png", "navy.png", "olive.png"]
    folder = paint(tmp_path / "one", *names)
    visit(page, serve(annotator_app(Work(folder))))
    keys(page, *steps)
    assert [row["answer"] for row in saved_rows(page, folder)] == answers
    assert (Work(folder).kind, len(Work(folder).entries)) == (kind, len(answers))

    def oracle(prompt, images):
        answer = answers[
            [ImageColor.getrgb(n[:-4]) for n in names].index(images[0].getpixel((0, 0)))
        ]
        if kind == "set":
            assert all(tag in prompt for tag in ("leaf", "sky", "wet"))
            return ", ".join(answer) or "none"
        return json.dumps(answer) if kind == "fields" else answer

    run = snellen.run(folder, oracle)
    assert (run.benchmark, run.value) == ("one", 0 if kind == "transcript" else 100)
    assert metric in run.to_dict()["metrics"]
    assert snellen.run(folder, oracle, kind=kind).value == run.value
