"""The viewer and the report show a medium's pictures, earlier turns and zoomed regions."""

import json
from io import BytesIO

import PIL.Image
import pytest
from playwright.sync_api import expect

import snellen
from tests.support.commands import write_rows
from tests.support.documents import write_pdf

MARKUP = "<img src=x onerror=alert(1)>"


def zooms_on_page_two(prompt, images):
    if "<tool_call>" not in prompt or "<tool_response>" in prompt:
        return "blue"
    calls = ({"bbox": [0.5, 0, 1, 0.25], "image": 2}, {"bbox": MARKUP})
    return "".join(f"<tool_call>{json.dumps({'name': 'zoom', 'arguments': c})}" for c in calls)


@pytest.fixture
def zoomed(tmp_path, run):
    write_pdf(tmp_path / "paper.pdf", pages=4)
    turns = [("user", f"Read this. {MARKUP}"), ("assistant", "Done."), ("user", "Which colour?")]
    messages = [{"role": role, "content": text} for role, text in (*turns, ("assistant", "blue"))]
    data = write_rows(tmp_path / "a.jsonl", [{"id": "a", "pdf": "paper.pdf", "messages": messages}])
    return run(data, zooms_on_page_two, tools="zoom", pages="2-4", dpi=100, max_pixels=5000)


@pytest.mark.parametrize("where", ["viewer", "report"])
def test_pages_turns_and_regions_are_shown(page, origin, zoomed, store, tmp_path, where):
    if where == "viewer":
        page.goto(f"{origin}/?runs={zoomed.id}&item=a")
    else:
        snellen.report(zoomed.id, output=tmp_path / "report.html", store=store)
        page.goto((tmp_path / "report.html").as_uri())
        expect(page.get_by_text("Paired gain over no tool")).to_be_visible()
        page.locator("button.tile").click()
    expect(page.locator(".strip-parts .clip")).to_have_text(["Page 2", "Page 3", "Page 4"])
    expect(page.locator(".turns p")).to_have_text([f"Read this. {MARKUP}", "Done."])
    expect(page.locator(".strip figcaption strong")).to_have_text("Page 3")
    expect(page.locator(".zoom-stage > img")).to_have_js_property("naturalWidth", 100)
    stage, box = (page.locator(each).bounding_box() for each in (".zoom-stage", ".box.region"))
    assert (box["x"] - stage["x"]) / stage["width"] == pytest.approx(0.5, abs=0.01)
    assert box["height"] / stage["height"] == pytest.approx(0.25, abs=0.01)
    # Half of the page's own 200 pixels, and not of the 100 that the model first got.
    expect(page.locator("figure.region img")).to_have_js_property("naturalWidth", 100)
    expect(page.get_by_text("Call 2 was bad: bbox must be four numbers")).to_be_visible()
    page.get_by_role("button", name="Page 4").click()
    expect(page.locator(".strip figcaption strong")).to_have_text("Page 4")
    expect(page.locator(".box.region")).to_have_count(0)


def test_a_medium_that_has_changed_is_named_and_not_shown(page, origin, zoomed, tmp_path):
    write_pdf(tmp_path / "paper.pdf", pages=5)
    page.goto(f"{origin}/?runs={zoomed.id}&item=a")
    expect(page.locator(".placeholder")).to_contain_text("isn't the document that the run recorded")


def test_a_drawn_clip_is_shown_as_the_frames_that_the_model_got(page, origin, run):
    got = []
    made = run("eyechart-video", lambda _, images: got.extend(images) or "A", limit=1, frames=3)
    page.goto(f"{origin}/?runs={made.id}&item={made.items[0]['id']}")
    expect(page.locator(".strip-parts .clip")).to_contain_text(["Frame at"] * 3)
    page.locator(".strip-parts button").last.click()
    shown = page.request.get(origin + page.locator(".zoom-stage > img").get_attribute("src"))
    assert PIL.Image.open(BytesIO(shown.body())).tobytes() == got[-1].tobytes()
