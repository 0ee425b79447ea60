import base64
from io import BytesIO
from pathlib import Path

import PIL.Image
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import ImageDraw

import snellen
from tests.support.commands import write_rows

LONG = "Which harbour shipped the most herring to Lisbon in the winter of 1887?"


def page(total):
    picture = PIL.Image.new("RGB", (320, 240), "white")
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 0, 320, 40), "navy")
    for n in range(5):
        draw.text((20, 55 + 28 * n), f"Line {n}: goods and services", "black", font_size=15)
    draw.text((20, 205), f"Total {total}", "black", font_size=15)
    return picture


def jpeg(picture, scale=0.75):
    file = BytesIO()
    picture.resize([round(side * scale) for side in picture.size]).save(file, "JPEG", quality=70)
    return file.getvalue()


@pytest.fixture
def data(cli):
    Path("train").mkdir()
    rows = []
    for n, total in enumerate(("14.20", "87.65", "39.01")):
        page(total).save(f"{n}.png")
        question = LONG if n == 2 else "What is the value of the last line in the table?"
        rows.append({"id": f"p{n}", "image": f"{n}.png", "question": question, "answer": total})
    return write_rows(Path("pages.jsonl"), rows)


def found(cli, data, against):
    outcome = cli("check", data, "--against", against, "--json")
    assert outcome.status == 0, outcome.err
    return {each["id"]: each["match"] for each in outcome.json["overlaps"]}


def test_a_changed_copy_is_found_and_another_page_of_the_template_is_not(cli, data):
    Path("train/deep").mkdir()
    Path("train/deep/copy.JPG").write_bytes(jpeg(page("87.65")))
    Path("train/other.jpg").write_bytes(jpeg(page("14.70")))
    page("39.04").save("train/near.png")
    Path("train/broken.png").write_text("no")
    assert found(cli, data, "train") == {"p1": str(Path("train/deep/copy.JPG").absolute())}
    assert "1 training picture could not be read" in cli("check", data, "--against", "train").err


def test_hashes_are_kept_until_a_picture_changes(cli, data):
    for name in "ab":
        page("55.55").save(f"train/{name}.png")
    assert snellen.check(data, against="train").searched.hashes_reused == 0
    assert snellen.check(data, against="train").searched.hashes_reused == 2
    page("14.20").resize((640, 480)).save("train/a.png")
    again = snellen.check(data, against="train")
    assert (again.searched.hashes_reused, [each.id for each in again.overlaps]) == (1, ["p0"])
    for file in Path("snellen-runs/hashes").rglob("*.npy"):
        file.write_bytes(file.read_bytes()[:150])
    assert list(found(cli, data, "train")) == ["p0"]


def test_data_files_are_searched_for_pictures_and_for_questions_that_can_tell(cli, data):
    copy = jpeg(page("14.20"))
    Path("train/1.jpg").write_bytes(copy)
    said = [
        f"<image>\n{LONG.upper()} Be brief.",
        "What is the value of the last line in the table?",
    ]
    rows = [{"conversations": [{"from": "human", "value": text}]} for text in said]
    chats = write_rows(Path("train/chats.jsonl"), [*rows, {"image": "1.jpg"}])
    assert found(cli, data, chats) == {
        "p0": str(Path("train/1.jpg").absolute()),
        "p2": "chats.jsonl, row 1",
    }
    pq.write_table(pa.Table.from_pylist([{"images": [{"bytes": copy, "path": None}]}]), "t.parquet")
    assert found(cli, data, "t.parquet") == {"p0": "t.parquet, row 1, images"}
    Path("t.tsv").write_text(f"index\timage\n1\t{base64.b64encode(copy).decode()}\n")
    assert list(found(cli, data, "t.tsv")) == ["p0"]


def test_the_result_is_a_corrections_file_that_drops_the_leaked_items(cli, data):
    Path("train/1.jpg").write_bytes(jpeg(page("14.20")))
    run = snellen.run(data, lambda prompt, images: "14.20", quiet=True)
    Path("all.json").write_text(
        cli("check", data, "--against", "train", "-o", "l.jsonl", "--json").out
    )
    for file in ("all.json", "l.jsonl"):
        clean = cli("score", run.id, "--corrections", file, "--json").run
        assert (clean["value"], clean["counts"]["items"]) == (0, 2)


def test_a_search_that_compared_nothing_is_an_error_and_not_a_clean_result(cli, data):
    assert "nothing could be compared" in cli("check", data, "--against", "train").err
    assert "no such file or folder" in cli("check", data, "--against", "absent").err


def test_real_charts_match_their_copies_and_no_other_chart(cli, shared):
    paths = sorted((shared / "data/real/chartqa/png").iterdir())[::6]
    Path("train").mkdir()
    for path in paths[8:]:
        Path(f"train/{path.stem}.jpg").write_bytes(jpeg(PIL.Image.open(path).convert("RGB"), 0.6))
    rows = [{"id": p.stem, "image": str(p), "question": "Q?", "answer": "a"} for p in paths[:16]]
    matches = found(cli, write_rows(Path("charts.jsonl"), rows), "train")
    assert {id_: Path(m).stem for id_, m in matches.items()} == {
        p.stem: p.stem for p in paths[8:16]
    }
