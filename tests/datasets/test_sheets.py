"""A spreadsheet is read as a person sees it: merged cells, pictures and percentages."""

import random
from io import BytesIO
from zipfile import ZipFile

import openpyxl
import PIL.Image
import pytest
import xlsxwriter
import xlwt
from openpyxl.drawing.image import Image as Drawn

from snellen.core.errors import InputError
from snellen.datasets.formats.tables import read_rows
from snellen.media.picture import encode_png
from tests.support.data import load_file
from tests.support.sheets import ods, ods_cell, ods_row

RED, BLUE = (encode_png(PIL.Image.new("RGB", (40, 40), colour)) for colour in ("red", "blue"))
HEADER = ["image", "question", "answer", "topic"]
MERGED = [HEADER, ["red.png", "Q1?", "x", "t"], ["", "Q2?", 0.5, ""], ["", "Q3?", "x", "u"]]


def pictures(dataset):
    return [[image.read() for image in case.item.images] for case in dataset.cases]


def said(dataset):
    return " ".join(map(str, dataset.problems))


def merged_xlsx(path):
    book = openpyxl.Workbook()
    for cells in MERGED:
        book.active.append(cells)
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("D2:D3")
    book.active["C3"].number_format = "0%"
    book.save(path)


def merged_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("a", cell_overwrite_ok=True)
    for row, cells in enumerate(MERGED):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell, xlwt.easyxf(num_format_str="0.000%"))
    sheet.merge(1, 2, 0, 0)
    sheet.merge(1, 2, 3, 3)
    book.save(str(path))


def merged_ods(path):
    rows = [list(map(ods_cell, cells)) for cells in MERGED]
    for column in (0, 3):
        rows[1][column] = ods_cell(MERGED[1][column], 'table:number-rows-spanned="2"')
        rows[2][column] = "<table:covered-table-cell/>"
    rows[2][2] = '<table:table-cell office:value-type="percentage" office:value="0.5"/>'
    ods(path, "".join(map(ods_row, rows)))


@pytest.mark.parametrize("write", [merged_xlsx, merged_xls, merged_ods])
def test_merged_cells_and_percentages_are_read_in_every_format(tmp_path, write):
    (tmp_path / "red.png").write_bytes(RED)
    write(path := tmp_path / write.__name__.replace("_", "."))
    data = load_file(path)
    assert (pictures(data), data.problems) == ([[RED], [RED], []], ())
    assert [case.item.groups["topic"] for case in data.cases] == [("t",), ("t",), ("u",)]
    assert data.cases[1].gold == ("50%",)


def test_a_title_a_two_row_header_and_a_tall_row_are_each_one(tmp_path):
    book = openpyxl.Workbook()
    rows = [["Quiz"], ["question", "Options", "", "answer"], ["", "A", "B"], ["Q?", "x", "y", "B"]]
    for cells in [*rows, [], ["R?", "x", "y", "A"]]:
        book.active.append(cells)
    for area in ("A1:D1", "A2:A3", "B2:C2", "D2:D3", "A4:A5", "B4:B5", "C4:C5", "D4:D5"):
        book.active.merge_cells(area)
    book.save(tmp_path / "a.xlsx")
    cases = load_file(tmp_path / "a.xlsx").cases
    assert [(c.item.question, c.item.options) for c in cases] == [
        (q, ("x", "y")) for q in ("Q?", "R?")
    ]


@pytest.fixture
def load(tmp_path):
    """Three questions in rows of 80 pixels, after `change` has had the sheet."""

    def load(change, header=HEADER):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, header)
            for row in (1, 2, 3):
                sheet.write_row(row, 1, [f"Q{row}?", "x"])
                sheet.set_row_pixels(row, 80)
            change(sheet)
        return load_file(tmp_path / "a.xlsx")

    return load


def paste(sheet, cell, data, **options):
    sheet.insert_image(cell, "a.png", {"image_data": BytesIO(data), **options})


@pytest.mark.parametrize("first", ["image", "Photo", "Bild", ""])
@pytest.mark.parametrize("column", "ABDG")
def test_a_pasted_picture_belongs_to_the_row_that_most_of_it_is_in(load, first, column):
    def change(sheet):
        paste(sheet, f"{column}3", BLUE, y_offset=75)
        paste(sheet, f"{column}2", RED, y_offset=3)

    data = load(change, [first, *HEADER[1:]])
    assert (pictures(data), data.problems) == ([[RED], [], [BLUE]], ())


def test_pictures_placed_in_cells_are_read(load):
    def change(sheet):
        for cell, data in [("A2", BLUE), ("A3", RED), ("A4", BLUE), ("D4", RED)]:
            sheet.embed_image(cell, "a.png", {"image_data": BytesIO(data)})

    data = load(change, ["image_1", "question", "answer", "image_2"])
    assert (pictures(data), data.problems) == ([[BLUE], [RED], [BLUE, RED]], ())


def test_a_picture_in_a_wps_cell_is_read(load, tmp_path):
    formula = '=DISPIMG("ID_1",1)'
    data = load(lambda sheet: sheet.write_formula("A3", formula, None, formula))
    assert "row 3: its image cell holds an error" in said(data)
    with ZipFile(tmp_path / "a.xlsx", "a") as book:
        book.writestr("xl/media/a.png", RED)
        picture = '<pic><cNvPr name="ID_1"/><blip r:embed="r1"/></pic>'
        book.writestr("xl/cellimages.xml", f'<cellImages xmlns:r="r">{picture}</cellImages>')
        link = '<Relationship Id="r1" Target="media/a.png"/>'
        book.writestr("xl/_rels/cellimages.xml.rels", f"<Relationships>{link}</Relationships>")
    assert pictures(load_file(tmp_path / "a.xlsx")) == [[], [RED], []]


def test_a_picture_over_merged_cells_is_for_all_their_rows(load):
    def change(sheet):
        sheet.merge_range("A2:A3", "")
        paste(sheet, "A2", RED, y_offset=70)

    assert pictures(load(change)) == [[RED], [RED], []]


def test_pictures_that_are_taller_than_their_rows_count_where_they_start(tmp_path):
    book = openpyxl.Workbook()
    for cells in [HEADER, ["", "Q1?", "x"], ["", "Q2?", "x"]]:
        book.active.append(cells)
    book.active.add_image(Drawn(BytesIO(RED)), "A2")
    book.active.add_image(Drawn(BytesIO(BLUE)), "A3")
    book.save(tmp_path / "a.xlsx")
    assert pictures(load_file(tmp_path / "a.xlsx")) == [[RED], [BLUE]]


def test_a_picture_in_an_ods_file_is_read(tmp_path):
    frame = '<draw:frame svg:height="9pt"><draw:image xlink:href="Pictures/a.png"/></draw:frame>'
    rows = [
        map(ods_cell, HEADER),
        [f"<table:table-cell>{frame}</table:table-cell>", ods_cell("Q?")],
    ]
    ods(tmp_path / "a.ods", "".join(map(ods_row, rows)), {"Pictures/a.png": RED})
    assert pictures(load_file(tmp_path / "a.ods")) == [[RED]]


def test_pictures_in_an_xls_file_are_refused(tmp_path):
    PIL.Image.new("RGB", (4, 4)).save(tmp_path / "a.bmp")
    book = xlwt.Workbook()
    sheet = book.add_sheet("a")
    for row, column, text in [(0, 0, "image"), (0, 1, "question"), (1, 1, "Q?")]:
        sheet.write(row, column, text)
    sheet.insert_bitmap(str(tmp_path / "a.bmp"), 1, 0)
    book.save(str(tmp_path / "a.xls"))
    with pytest.raises(InputError, match="Save it as xlsx"):
        load_file(tmp_path / "a.xls")


@pytest.mark.parametrize(
    ("change", "items", "words"),
    [
        (lambda s: paste(s, "A2", RED, y_scale=4), 2, "row 3: the picture of row 2 also lies over"),
        (lambda s: paste(s, "A6", RED), 2, "row 4: a picture lies below it"),
        (lambda s: paste(s, "D2", RED), 2, 'its picture in "solution" would not be sent'),
        (lambda s: s.write("A2", '=IMAGE("https://a.example/a.png")'), 2, "--fetch-urls"),
        (lambda s: s.write("A2", "=IMAGE(F2)"), 2, "row 2: its image cell holds an error"),
        (lambda s: s.write_formula("D2", "=NA()", None, "#N/A"), 3, '"solution" in row 2, will'),
        (lambda s: paste(s, "F1", RED, y_scale=0.4), 3, "the picture at row 1 is not sent"),
        (lambda s: s.write("F3", "dog"), 3, "column 6 has no name"),
    ],
)
def test_what_cannot_be_read_for_sure_is_named(load, change, items, words):
    data = load(change, [*HEADER[:3], "solution"])
    assert (len(data.cases), words in said(data)) == (items, True)


def test_a_preview_beside_a_path_leaves_the_path(load, tmp_path):
    (tmp_path / "red.png").write_bytes(RED)
    data = load(lambda sheet: (sheet.write("A2", "red.png"), paste(sheet, "A2", BLUE)))
    assert pictures(data) == [[RED], [], []]


def test_a_second_sheet_of_questions_is_named(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["question", "answer"])
    for cells in (["question", "A", "B", "answer"], ["Q?", "x", "y", "A"]):
        (book["MC"] if "MC" in book else book.create_sheet("MC")).append(cells)
    book.save(tmp_path / "a.xlsx")
    assert 'only the sheet "MC" was read, not "Sheet"' in said(load_file(tmp_path / "a.xlsx"))


@pytest.mark.parametrize("write", [merged_xls, merged_ods])
def test_a_damaged_old_spreadsheet_loads_or_is_refused_by_name(tmp_path, write):
    write(path := tmp_path / "a.sheet")
    whole, dice = path.read_bytes(), random.Random(0)
    for _ in range(150):
        at = dice.randrange(8, len(whole))
        path.write_bytes(whole[:at] + dice.randbytes(1) + whole[at + 1 :])
        try:
            outcome = read_rows(path).source
        except InputError as error:
            outcome = str(error)
        assert path.name in outcome
