"""A package adds a medium: `.deck` files, whose lines name the colours of slides."""

import json

import pytest
from msgspec.structs import replace

import snellen
from snellen.core.registry import Registry
from snellen.media.registry import MEDIA
from snellen.plugin import Medium, MediumType, ModelCard, Reply
from snellen.store.requests import find_request

PLUGIN = """
from functools import partial
from io import BytesIO

import PIL.Image
from snellen.plugin import Image, MediumType


def draw(colour):
    buffer = BytesIO()
    PIL.Image.new("RGB", (40, 40), colour).save(buffer, "PNG")
    return buffer.getvalue()


def slides(deck, protocol):
    for n, colour in enumerate(deck.read().decode().split(), 1):
        yield f"Slide {n}:"
        yield Image(f"{deck.name}, slide {n}", partial(draw, colour), f"{deck.digest}/{n}")


DECK = MediumType(convert=slides, version=3, columns=("deck",), suffixes=(".deck",))
"""
LAST = {(255, 0, 0): "red", (0, 0, 255): "blue"}


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    (tmp_path / "decks.py").write_text(PLUGIN)
    info = tmp_path / "decks-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: decks\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[snellen.media]\ndeck = decks:DECK\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(MEDIA, "__dict__", vars(Registry("snellen.media", "medium", MediumType)))


def quiz(folder, column="deck"):
    (folder / "a.deck").write_text("blue red")
    (folder / "b.deck").write_text("red red blue")
    question = "In <deck>, what colour is the last slide?"
    rows = [("a.deck", "red"), ("b.deck", "blue")]
    lines = (
        json.dumps({column: name, "question": question, "answer": gold}) for name, gold in rows
    )
    (folder / "quiz.jsonl").write_text("\n".join(lines))
    return folder / "quiz.jsonl"


def last_colour(prompt, images):
    return LAST[images[-1].getpixel((0, 0))] if images else "green"


class TakesDecks:
    card = ModelCard(label="decks", identity={"name": "decks"}, accepts=("deck",))

    async def answer(self, request):
        deck = request.messages[-1].content[1]
        return Reply(
            text=deck.read().decode().split()[-1] if isinstance(deck, Medium) else "pictures"
        )

    async def close(self):
        pass


def run(path, model=last_colour, **options):
    given_id = {"id": "v1"} if callable(model) else {}
    return snellen.run(path, model, store=path.parent / "store", **given_id, **options)


@pytest.mark.parametrize("column", ["deck", "file"])
def test_a_model_that_takes_only_pictures_gets_them_at_the_marker(tmp_path, column):
    prompts = []

    def model(prompt, images):
        prompts.append(prompt)
        return last_colour(prompt, images)

    done = run(quiz(tmp_path, column), model)
    assert (done.value, done.head.protocol.media) == (100, ("deck@3",))
    assert min(prompts).startswith("In Slide 1:<image 1>Slide 2:<image 2>, what colour")


def test_a_model_that_accepts_the_medium_gets_it_under_the_same_protocol(tmp_path):
    path = quiz(tmp_path)
    done = run(path, TakesDecks())
    assert (done.value, done.head.protocol.id) == (100, run(path).head.protocol.id)
    recorded = find_request(tmp_path / "store", TakesDecks.card.id, done.results[0].shown.key)
    assert recorded.messages[0].content[1].tag == "deck"


def test_treatments_reach_a_medium(tmp_path):
    path = quiz(tmp_path)
    assert run(path, blind=True).value == 0
    shrunk = run(path, TakesDecks(), max_pixels=400).results[0].shown.call.reply
    assert shrunk.text == "pictures"


def test_calls_are_reused_by_content(tmp_path):
    path = quiz(tmp_path)
    first = run(path, TakesDecks())
    (tmp_path / "a.deck").write_text("blue blue")
    second = run(path, TakesDecks())
    assert (second.value, second.calls) == (50, {"made": 1, "reused": 1})
    assert second.head.protocol.id != first.head.protocol.id


def test_a_new_version_of_the_conversion_is_asked_again(tmp_path, monkeypatch):
    path = quiz(tmp_path)
    first = run(path)
    monkeypatch.setitem(MEDIA._loaded, "deck", replace(MEDIA["deck"], version=4))
    second = run(path)
    assert second.calls == {"made": 2, "reused": 0}
    assert second.head.protocol.id != first.head.protocol.id


@pytest.mark.parametrize("content", [b"\xff", b"", b"no-such-colour"])
def test_a_file_that_cannot_be_converted_fails_only_its_item(tmp_path, content):
    path = quiz(tmp_path)
    (tmp_path / "a.deck").write_bytes(content)
    failed, answered = run(path).results
    assert (failed.status, answered.shown.call.reply.text) == ("failed", "blue")
    assert "a.deck" in failed.shown.call.error


def test_a_missing_file_or_an_unread_column_is_refused(tmp_path):
    with pytest.raises(snellen.InputError, match='sent only from a column named "deck"'):
        run(quiz(tmp_path, "talk"))
    path = quiz(tmp_path)
    (tmp_path / "a.deck").unlink()
    with pytest.raises(snellen.InputError, match=r"the deck file .*a\.deck is missing"):
        run(path)


def test_a_stored_run_opens_without_the_plugin(tmp_path, monkeypatch):
    done = run(quiz(tmp_path))
    monkeypatch.setattr(MEDIA, "__dict__", vars(Registry("snellen.nothing", "medium")))
    stored = snellen.load(done.id, store=tmp_path / "store")
    (deck,) = stored.results[0].case.item.media
    assert (stored.value, stored.interval) == (done.value, done.interval)
    assert (deck.tag, deck.digest) == ("deck", Medium("deck", "", lambda: b"blue red").digest)
