"""Past each limit that the manual states, the refusal is clear, within a cap on memory and time."""

import json
import os
import resource
import struct
import subprocess
import sys
import zlib
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

from tests.support.hub_copies import png
from tests.support.mutants import encoded
from tests.support.sheets import ods, ods_cell, ods_row

LONG = "a b " * 8000
MOST_BYTES, MOST_CPU_SECONDS = 2 * 2**30, 30


def picture(path, width, height):
    data = png("red")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    checksum = struct.pack(">I", zlib.crc32(header))
    path.with_name("a.png").write_bytes(data[:12] + header + checksum + data[33:])
    row(path, image="a.png")


def row(path, **cells):
    path.write_text(json.dumps({"question": "Q?"} | cells))


def hollow(path, size, start=b""):
    """It takes no room on disk."""
    with path.open("wb") as file:
        file.write(start)
        file.truncate(size)


def heavy_picture(path):
    hollow(path.with_name("a.png"), 2**34)
    row(path, image="a.png")


def heavy_coco(path):
    hollow(path.with_name("a.png"), 2**34)
    notes = [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 1, 1]}]
    pictures, kinds = [{"id": 1, "file_name": "a.png"}], [{"id": 1, "name": "kite"}]
    path.write_text(json.dumps({"images": pictures, "annotations": notes, "categories": kinds}))


def wide(path, columns, rows):
    path.write_text(",".join(["question", *map(str, range(columns - 1))]) + "\nQ?" * rows)


def repeated_text(path):
    texts = pa.DictionaryArray.from_arrays([0] * 10**6, ["a b " * 25_000])
    pq.write_table(pa.table({"question": texts}), path, store_schema=False)


def sheet(path, rows, shared=""):
    parts = {
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f"<sst><si><t>{shared}</t></si></sst>",
    }
    with ZipFile(BytesIO(encoded("a.xlsx", []))) as plain, ZipFile(path, "w", ZIP_DEFLATED) as book:
        for name in {*plain.namelist(), *parts}:
            book.writestr(name, parts.get(name) or plain.read(name))


def many(path, start, each, end="", times=10**6 + 1):
    path.write_text(start + each * times + end)


def xls(path, sheets, cells):
    book = xlwt.Workbook()
    for sheet in map(book.add_sheet, "abcdef"[:sheets]):
        for cell in cells:
            sheet.write(*cell)
    book.save(str(path))


ROW = '{"question": "\\"[Q?", "answer": "x"}'
FILES = {
    "rows.jsonl": (lambda p: many(p, "", ROW + "\n"), "1,000,000 rows"),
    "rows.csv": (lambda p: many(p, "question,answer\n", "Q?,x\n"), "1,000,000 rows"),
    "list.json": (lambda p: many(p, "[", ROW + ",", "{}]"), "1,000,000 rows"),
    "held.json": (lambda p: many(p, '{"v": 1, "data": [\n', ROW + ",\n", "{}]}"), "1,000,000 rows"),
    "by-id.jsonl": (lambda p: many(p, "{", '"a": {},', '"b": {}}'), "1,000,000 rows"),
    "columns.json": (lambda p: many(p, '{"question": [', "1,", "1]}"), "1,000,000 rows"),
    "rows.ods": (lambda p: ods(p, ods_row([ods_cell("Q?")], 10**9)), "1,000,000 rows"),
    "cells.ods": (
        lambda p: ods(p, ods_row([ods_cell("Q?", 'table:number-columns-repeated="99"')], 10**6)),
        "20,000,000",
    ),
    "text.ods": (lambda p: ods(p, ods_row([ods_cell("a b " * 25_000)], 10**5)), "1 GiB"),
    "spaces.ods": (lambda p: ods(p, ods_row([ods_cell('<text:s text:c="2000000000"/>')])), "1 GiB"),
    "far.xls": (lambda p: xls(p, 6, [(0, 0, "a"), (65535, 255, "a")]), "20,000,000"),
    "text.xls": (
        lambda p: xls(
            p, 1, [(0, 0, "é图" * 9000), *((1 + n // 200, n % 200, LONG) for n in range(40_000))]
        ),
        "1 GiB",
    ),
    "pixels.jsonl": (lambda p: picture(p, 100_000, 100_000), "150,000,000 pixels"),
    "side.jsonl": (lambda p: picture(p, 1, 10**8), "1,000,000 pixels"),
    "bytes.jsonl": (heavy_picture, "512 MiB"),
    "coco.json": (heavy_coco, "512 MiB"),
    "images.jsonl": (lambda p: row(p, images=["a.png"] * 10**5), "4,000"),
    "options.jsonl": (lambda p: row(p, options=list(range(10**4))), "26"),
    "line.csv": (lambda p: hollow(p, 2**29, b"question\n" + b"Q" * 2**16), "256 MiB"),
    "columns.csv": (lambda p: wide(p, 10**4, 1), "2000"),
    "cells.csv": (lambda p: wide(p, 2000, 10**6), "20,000,000 cells"),
    "rows.parquet": (lambda p: pq.write_table(pa.table({"q": pa.nulls(10**7)}), p), "1,000,000"),
    "text.parquet": (repeated_text, "512 MiB"),
    "text.xlsx": (
        lambda p: sheet(p, '<row><c t="s"><v>0</v></c></row>' * 10**5, "a b " * 25_000),
        "1 GiB",
    ),
    "far.xlsx": (lambda p: sheet(p, '<row><c r="XFD1048576"><v>1</v></c></row>'), "50,000,000"),
}
NESTED = {
    "row.jsonl": '{"question": "Q?", "x": ' + "[" * 40 + "]" * 40 + "}",
    "lists.json": "[" * 10**6,
    "lists.toml": "a = " + "[" * 10**6,
    "keys.toml": "a" + ".a" * 10**6 + " = 1",
}


def refusal(path):
    def capped():
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))

    command = [sys.executable, "-m", "snellen", "check", path]
    alone = os.environ | {"OMP_NUM_THREADS": "1"}  # Each thread's buffers count as memory.
    done = subprocess.run(command, preexec_fn=capped, env=alone, capture_output=True, text=True)
    assert done.returncode == 2, done.stderr
    assert path.name in done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit_is_refused_under_a_cap(tmp_path, name):
    write, limit = FILES[name]
    write(tmp_path / name)
    assert f"over the limit of {limit}" in refusal(tmp_path / name)


@pytest.mark.parametrize("name", NESTED)
def test_endless_nesting_is_refused_under_a_cap(tmp_path, name):
    (tmp_path / name).write_text(NESTED[name])
    assert "is nested" in refusal(tmp_path / name)
