"""What `run` and `check` make of the annotator's files."""

import json

import PIL.Image
import pytest

import snellen
from snellen.core.hashing import digest_bytes


@pytest.fixture
def write(tmp_path):
    PIL.Image.new("RGB", (40, 30), "red").save(tmp_path / "a.png")

    def write(*rows, **head):
        items = [{"image": "a.png"} | row for row in rows]
        (tmp_path / "benchmark.json").write_text(json.dumps({"format": 1, **head, "items": items}))
        return tmp_path

    return write


def test_an_object_with_two_places_is_a_fault_and_a_run_warns_of_it(cli, write):
    boxes = {"cat": [0, 0, 0.5, 0.5], "Cat": [0.5, 0.5, 1, 1], "a cat": "absent", "dog": "absent"}
    folder = write(*({"object": name, "box": box} for name, box in boxes.items()))
    outcome = cli("check", folder)
    assert outcome.status != 0
    assert outcome.out.count("it contradicts benchmark.json, row 1") == 2
    assert "2 sound items, 2 faults" in outcome.out
    run = snellen.run(folder, lambda prompt, images: "null")
    assert "contradicts" in str(run.to_dict()["warnings"])


def test_a_question_is_not_asked_of_a_picture_that_took_the_name(cli, write, tmp_path):
    row = {"question": "Which colour?", "answer": "red"}
    plain = snellen.run(write(row), lambda prompt, images: "red")
    folder = write(row | {"annotated_digest": digest_bytes((tmp_path / "a.png").read_bytes())})
    assert snellen.run(folder, lambda prompt, images: "red").protocol == plain.protocol
    PIL.Image.new("RGB", (40, 30), "blue").save(tmp_path / "a.png")
    with pytest.raises(snellen.InputError, match=r"a\.png is not the picture that was annotated"):
        snellen.run(folder, lambda prompt, images: "red")


def test_a_benchmark_without_finished_entries_says_so(cli, write):
    folder = write()
    assert "no items yet" in cli("check", folder).err
    (folder / "other.json").write_text('{"name": "mine", "data": []}')
    assert "no rows of data" in cli("check", folder / "other.json").err
    (folder / "benchmark.json").rename(folder / "benchmark.unfinished.json")
    assert "no items yet" in cli("check", folder).err
