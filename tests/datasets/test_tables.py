import base64
import csv
import json
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snellen.core.errors import BadImage, InputError
from snellen.datasets.cells import parse_list
from snellen.datasets.formats import arrow
from snellen.datasets.formats.tables import read_rows
from snellen.datasets.formats.text import read_text, read_toml
from snellen.datasets.row import BadRow, Row

HEADER = ("question", "answer")
CLEAN = 'question,answer\n"Café, or\ntea?",None\nAgent?,007\n'
WANTED = [("Café, or\ntea?", "None"), ("Agent?", "007")]
RECORDS = [dict(zip(HEADER, pair, strict=True)) for pair in WANTED]
LINES = "\n".join(map(json.dumps, RECORDS))


def pairs(path):
    return [(row.text("question"), row.text("answer")) for row in read_rows(path, HEADER).rows]


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *[
            ("a.csv", CLEAN.encode(encoding))
            for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")
        ],
        *[("a.csv", CLEAN.replace("\n", end)) for end in ("\r\n", "\r", "\r\r\n")],
        ("a.csv", 'sep=;\nquestion;answer\n"Café, or\ntea?";None\nAgent?;007'),
        ("a.txt", 'question\tanswer\n"Café, or\ntea?"\tNone\nAgent?\t007'),
        ("a.csv", "My questions, May,\n,,\n" + CLEAN + ",,\n\n"),
        ("a.csv", CLEAN.replace("question,answer", " QUESTION ,Answer")),
        ("a.csv", CLEAN.replace("Agent", "question,answer\nAgent")),
        ("a.csv", CLEAN.replace("007", "007\0")),
        ("a.jsonl", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        ("a.jsonl", f"```json\n{LINES}\n```"),
        ("a.csv", f"```csv\n{CLEAN}```\n"),
        ("a.csv", CLEAN + "\x1a"),
        ("a.json", f"```json\n{json.dumps(RECORDS, indent=1)}\n```\n"),
        ("a.json", LINES),
        ("a.jsonl", json.dumps(RECORDS, indent=1)),
        ("a.json", json.dumps({"types": [{"n": 1}], "version": 1, "questions": RECORDS})),
        ("a.json", json.dumps({"x": RECORDS[0], "y": RECORDS[1]}).encode("utf-16")),
        ("a.json", json.dumps({k: {"0": RECORDS[0][k], "1": RECORDS[1][k]} for k in HEADER})),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name, content):
    assert pairs(write(tmp_path / name, content)) == WANTED


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("图片里有几只猫？请回答一个数字", "gb18030"),
        ("Сколько кошек на этой картинке?", "cp1251"),
        ("Is it £5 or 3 µm²?", "cp1252"),
    ],
)
def test_a_guessed_code_page_is_disclosed(tmp_path, text, encoding):
    table = read_rows(write(tmp_path / "a.csv", f"question,answer\n{text},2".encode(encoding)))
    assert table.rows[0].text("question") == text
    assert f"read as {encoding}" in table.warnings[0]


def test_a_code_page_is_detected_among_base64_and_named_for_any_text_file(tmp_path, caplog):
    text = f"{'QUJD' * 9000},图片里有几只猫？请回答一个数字,{'QUJD' * 70000}"
    assert read_text(write(tmp_path / "a.txt", text.encode("gbk"))) == text
    assert "a.txt: it is not UTF-8, and was read as gb18030" in caplog.text


def test_quotation_marks_in_a_hand_made_tsv_are_text(tmp_path):
    path = write(tmp_path / "a.tsv", 'question\tanswer\n"Stop" is where?\tleft\n')
    assert pairs(path) == [('"Stop" is where?', "left")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", 'question,answer\nok,1\n"open,2\nlost,3\n', "row 3: a quotation mark"),
        ("a.csv", "answer,answer\n1,2", 'two columns are named "answer"'),
        ("a.csv", "<!DOCTYPE html><p>", "web page"),
        ("a.csv", "图片里有几只猫".encode() + b"\xe9,", "mixes UTF-8"),
        pytest.param("a.csv", bytes(range(256)) * 4, "binary data", id="binary"),
        ("a.json", '[{"question": 1},\n{"quest', "line 2"),
        ("a.json", '[{"question": 1},\n]', "remove the comma"),
        ("a.json", '[\n// mine\n{"question": 1}]', "line 2, column 1.*remove the comment"),
        pytest.param("a.json", "[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("a.csv", "x," * 3000, "3000 columns", id="wide"),
        ("a.parquet", b"PAR1 cut", "cut off"),
        ("a.xlsx", b"PK\x03\x04 cut", "damaged"),
    ],
)
def test_an_unreadable_file_names_its_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read_rows(write(tmp_path / name, content), HEADER)


def test_a_spreadsheet_reads_as_it_was_typed(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    typed = [["a", 3.0], ["b", 0.1 + 0.2], ["c", "NA"], ["d", date(2024, 3, 4)]]
    for cells in [["Title"], [], ["Question", "Answer"], *typed]:
        sheet.append(cells)
    book.save(path := tmp_path / "a.xlsx")
    assert pairs(path) == [("a", "3"), ("b", "0.3"), ("c", "NA"), ("d", "2024-03-04")]
    assert "a.xlsx, row 7" in read_rows(path, HEADER).warnings[0]


def test_a_typed_percentage_stays_one(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(HEADER)
    for value, style in [(0.5, "0%"), (0.07, "0.00%"), (0.125, "0.0%"), (1, "0%"), (5, '0"%"')]:
        book.active.append(["Share?", value])
        book.active.cell(book.active.max_row, 2).number_format = style
    book.save(path := tmp_path / "a.xlsx")
    assert [answer for _, answer in pairs(path)] == ["50%", "7%", "12.5%", "100%", "5"]


def test_a_sheet_with_a_far_stray_cell_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="stray cells"):
        read_rows(tmp_path / "a.xlsx")


def write_images(path, blobs):
    encoded = [base64.b64encode(blob).decode() for blob in blobs]
    structs = [{"bytes": blob, "path": None} for blob in blobs]
    if path.suffix == ".tsv":
        lines = (
            f'é{at}\t"{[text]}"\n' if at % 2 else f"é\t{text}\r\n"
            for at, text in enumerate(encoded)
        )
        path.write_text("question\timage\n" + "".join(lines), path.stem)
    elif path.suffix == ".jsonl":
        uris = ({"image": f"data:image/png;base64,{text}"} for text in encoded)
        path.write_text("\n".join(map(json.dumps, uris)))
    else:
        cells = {"struct": structs, "list": [[s] for s in structs], "raw": blobs, "text": encoded}
        pq.write_table(pa.table({"image": cells[path.stem]}), path, row_group_size=70)


@pytest.mark.parametrize(
    "name",
    ["utf-8.tsv", "utf-16.tsv", "a.jsonl"]
    + [f"{kind}.parquet" for kind in ("struct", "list", "raw", "text")],
)
def test_embedded_images_stay_on_disk_and_read_in_any_order(tmp_path, monkeypatch, name):
    monkeypatch.setattr(arrow, "_WINDOW_BYTES", 1)
    blobs = [random.Random(seed).randbytes(30_000) for seed in range(100)]
    write_images(tmp_path / name, blobs)
    read_rows(tmp_path / name)  # Imports would count as memory held.
    tracemalloc.start()
    images = [row.images("image")[0] for row in read_rows(tmp_path / name).rows]
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < sum(map(len, blobs)) / 5
    order = random.Random(0).sample(range(100), 100)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda at: images[at].read(), order)) == [blobs[at] for at in order]


def test_a_cell_of_many_megabytes_is_read(tmp_path):
    write_images(tmp_path / "utf-8.tsv", [blob := random.Random(0).randbytes(6_000_000)])
    assert read_rows(tmp_path / "utf-8.tsv").rows[0].images("image")[0].read() == blob


def test_a_null_image_in_parquet_is_no_image(tmp_path):
    cells = [{"bytes": b"x" * 9000, "path": "a"}, None]
    pq.write_table(pa.table({"image": cells, "more": [[], cells]}), tmp_path / "a.parquet")
    rows = read_rows(tmp_path / "a.parquet").rows
    assert [(len(row.images("image")), len(row.images("more"))) for row in rows] == [(1, 0), (0, 1)]


def test_a_data_file_that_shrinks_fails_its_images(tmp_path):
    write_images(path := tmp_path / "a.jsonl", [b"x" * 900] * 2)
    image = read_rows(path).rows[1].images("image")[0]
    path.write_text("")
    with pytest.raises(BadImage, match="row 2"):
        image.read()


@pytest.mark.parametrize(
    ("cell", "wanted"),
    [
        (["a", 2.0], ("a", "2")),
        ('["a", 1.50]', ("a", "1.50")),
        ("['a' 'b']", ("a", "b")),
        ("""["it's", '$\\\\frac{1}{2}$']""", ("it's", "$\\frac{1}{2}$")),
        ("[__import__('os').getcwd()]", ("[__import__('os').getcwd()]",)),
        ("[]", ()),
        (None, ()),
    ],
)
def test_lists_are_read_and_never_executed(cell, wanted):
    assert Row({"Options": cell}).texts("options") == wanted


def test_a_row_keeps_letters_true_and_names_a_missing_column():
    row = Row({"a": "None", "B": "", "C": 3.0, "D": "nan", "X": "no option"})
    assert row.letter_options() == ("None", "", "3")
    assert row.text("hint", "-") == "-"
    with pytest.raises(BadRow, match='no "hint"'):
        row.text("hint")


@given(st.lists(st.text()))
def test_any_list_survives_its_literal(texts):
    assert parse_list(repr(texts)) == parse_list(json.dumps(texts)) == texts


@given(st.lists(st.tuples(*[st.text('ab ,;\t"\né', min_size=1).map("x{}".format)] * 2), min_size=1))
def test_any_csv_survives(tmp_path, rows):
    with (tmp_path / "a.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([HEADER, *rows])
    assert pairs(tmp_path / "a.csv") == rows


def test_text_and_toml_are_read_in_any_encoding(tmp_path):
    path = write(tmp_path / "a.toml", 'name = "café"\r\n'.encode("utf-16"))
    assert (read_text(path), read_toml(path)) == ('name = "café"\n', {"name": "café"})
    with pytest.raises(InputError, match=r"line 1.*single quotes"):
        read_toml(write(path, 'path = "C:\\Users"'))
    assert read_toml(write(path, "```toml\nn = 1\n```\n")) == {"n": 1}


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ('{"q1": {"question": "a"}, "q1": {"question": "b"}}', 'the key "q1" twice'),
        (json.dumps({"train": RECORDS, "test": RECORDS}), '"train", "test" are read as one'),
    ],
)
def test_rows_that_a_json_document_loses_or_joins_draw_a_warning(tmp_path, content, warning):
    assert warning in read_rows(write(tmp_path / "a.json", content), HEADER).warnings[0]


def test_an_object_of_columns_is_joined_by_its_keys(tmp_path):
    columns = {"question": {"0": "a", "1": "b"}, "answer": {"1": "B", "0": "A"}}
    assert pairs(write(tmp_path / "a.json", json.dumps(columns))) == [("a", "A"), ("b", "B")]


def test_brackets_in_text_and_nested_lists_are_not_counted_as_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("snellen.datasets.row.MAX_ROWS", 100)
    monkeypatch.setattr("snellen.datasets.formats.row_counts.MAX_ROWS", 100)
    monkeypatch.setattr("snellen.datasets.formats.row_counts._CHUNK", 37)
    rows = [{"question": '\\"},{' * 200, "answer": "\\", "more": [0] * 200}] * 2
    for document in (rows, {"data": rows}, dict(enumerate(rows))):
        assert len(read_rows(write(tmp_path / "a.json", json.dumps(document)), HEADER).rows) == 2


def test_a_lone_json_line_that_holds_objects_is_one_row(tmp_path):
    path = tmp_path / "one.jsonl"
    path.write_text(json.dumps({"id": "q", "reply": "A", "repeats": [{"reply": "A"}] * 3}) + "\n")
    assert [row.text("id") for row in read_rows(path, ("id", "reply")).rows] == ["q"]
