"""A PDF's pages, rendered by PDFium. Callers must not use two threads at once."""

import math
from contextlib import closing

import PIL.Image

_POINTS_AN_INCH = 72


class Pdf:
    @staticmethod
    def opens(data: bytes) -> bool:
        return b"%PDF-" in data[:1024]

    def __init__(self, data: bytes) -> None:
        import pypdfium2

        try:
            self._file = pypdfium2.PdfDocument(data)
        except pypdfium2.PdfiumError as error:
            locks = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
            if error.err_code in locks:
                raise ValueError(
                    "the PDF is locked with a password. Save a copy without one."
                ) from None
            raise ValueError("the PDF is cut off or damaged") from None
        self._file.init_forms()  # Without this, filled-in form fields come out blank.

    def __len__(self) -> int:
        return len(self._file)

    def size(self, number: int, dpi: int) -> tuple[int, int]:
        import pypdfium2

        try:
            width, height = self._file.get_page_size(number - 1)
        except pypdfium2.PdfiumError:
            raise ValueError(f"page {number} is missing or damaged") from None
        scale = dpi / _POINTS_AN_INCH
        return math.ceil(width * scale), math.ceil(height * scale)

    def render(self, number: int, dpi: int) -> tuple[PIL.Image.Image, tuple[str, ...]]:
        with (
            closing(self._file[number - 1]) as page,
            closing(page.render(scale=dpi / _POINTS_AN_INCH)) as bitmap,
        ):
            return bitmap.to_pil().convert("RGB"), ()  # A copy, which outlives the bitmap.

    def close(self) -> None:
        self._file.close()
