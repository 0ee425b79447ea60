"""Small ods files, from the XML of their rows."""

from zipfile import ZIP_DEFLATED, ZipFile


def ods_cell(text, attributes=""):
    if not text:
        return "<table:table-cell/>"
    start = f'<table:table-cell office:value-type="string" {attributes}>'
    return f"{start}<text:p>{text}</text:p></table:table-cell>"


def ods_row(cells, repeated=1):
    start = f'<table:table-row table:number-rows-repeated="{repeated}">'
    return f"{start}{''.join(cells)}</table:table-row>"


def ods(path, rows, more=None):
    table = f'<table:table table:name="a">{rows}</table:table>'
    body = f"<office:body><office:spreadsheet>{table}</office:spreadsheet></office:body>"
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f"<office:document-content>{body}</office:document-content>",
    }
    with ZipFile(path, "w", ZIP_DEFLATED) as book:
        for name, content in (parts | (more or {})).items():
            book.writestr(name, content)
