import base64
from io import BytesIO
from pathlib import Path

import PIL.Image
import pytest
from msgspec.structs import replace

import snellen
from snellen.core.errors import BadImage
from snellen.core.hashing import digest_bytes
from snellen.core.image import Image
from snellen.store.edits import write_edit
from snellen.web.pictures import Pictures, as_seen, thumbnail
from tests.support.commands import colour_quiz, write_rows


def stored(tmp_path, benchmark, **options):
    """The first item as the store has it, its protocol, and the pixels that the model got."""
    seen = []
    model = lambda prompt, images: seen.extend(images) or "A"  # noqa: E731
    run = snellen.run(benchmark, model, store=tmp_path / "store", quiet=True, **options)
    run = snellen.load(run.id, store=tmp_path / "store")
    return run.results[0].case.item, run.protocol, seen


def shown(item, protocol, frame=None):
    picture = as_seen(Pictures(Path("store")).of_item(item, protocol, frame)[0].image)
    return PIL.Image.open(BytesIO(picture.data)).convert("RGB")


@pytest.mark.parametrize("options", [{}, {"max_pixels": 10_000}, {"treatment": ["sketch"]}])
def test_a_drawn_picture_is_the_one_that_the_model_saw(tmp_path, options):
    item, protocol, seen = stored(tmp_path, "eyechart", limit=1, **options)
    assert shown(item, protocol).tobytes() == seen[0].tobytes()


def test_a_grid_is_shown_as_the_model_saw_it(tmp_path):
    item, protocol, seen = stored(tmp_path, "eyechart-search", limit=1, grid=4)
    frame = snellen.load(store=tmp_path / "store").results[0].case.frame
    assert shown(item, protocol, frame).tobytes() == seen[0].tobytes()


def test_an_edited_picture_comes_from_the_store_and_never_falls_back(tmp_path):
    item, protocol, _ = stored(tmp_path, colour_quiz(tmp_path, 2))
    protocol = replace(protocol, editor="an editor", edit_instruction="Make it green.")
    edited = Pictures(tmp_path / "store").of_item(item, protocol, None)[0].image
    with pytest.raises(BadImage, match="not in the store"):
        as_seen(edited)
    green = (tmp_path / "1.png").read_bytes()
    write_edit(tmp_path / "store", edited.digest, green)
    assert as_seen(edited).data == green


def test_a_picture_inside_a_data_file_is_found_through_the_loader(tmp_path):
    colour_quiz(tmp_path, 1)
    inside = base64.b64encode((tmp_path / "0.png").read_bytes()).decode()
    data = write_rows(
        tmp_path / "inside.jsonl", [{"question": "?", "answer": "a", "image": inside}]
    )
    item, protocol, seen = stored(tmp_path, data)
    assert shown(item, protocol).tobytes() == seen[0].tobytes()
    data.unlink()
    with pytest.raises(BadImage, match=r"inside\.jsonl"):
        shown(item, protocol)


def test_a_rotated_photo_is_upright_and_a_thumbnail_keeps_its_shape(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.new("RGB", (400, 200)).save(tmp_path / "a.jpg", exif=exif)
    data = write_rows(tmp_path / "d.jsonl", [{"question": "?", "answer": "a", "image": "a.jpg"}])
    item, protocol, _ = stored(tmp_path, data)
    assert shown(item, protocol).size == (200, 400)
    small = thumbnail(Pictures(tmp_path).of_item(item, protocol, None)[0].image, 100)
    assert PIL.Image.open(BytesIO(small.data)).size == (50, 100)


def test_a_file_that_has_changed_is_refused(tmp_path):
    item, protocol, _ = stored(tmp_path, colour_quiz(tmp_path, 1))
    assert shown(item, protocol).getpixel((5, 5)) == (255, 0, 0)
    PIL.Image.new("RGB", (16, 16), "blue").save(tmp_path / "0.png")
    with pytest.raises(BadImage, match="isn't the picture that the run recorded"):
        shown(item, protocol)


def test_a_stored_name_that_is_no_picture_is_refused_whatever_its_digest(tmp_path):
    item, protocol, _ = stored(tmp_path, colour_quiz(tmp_path, 1))
    notes = tmp_path / "notes.txt"
    notes.write_text("private")
    named = Image(str(notes), notes.read_bytes, digest_bytes(b"private"))
    with pytest.raises(BadImage, match="not a picture"):
        shown(replace(item, images=(named,)), protocol)
