"""Text files in whatever encoding an editor or a spreadsheet saved them."""

import codecs
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import Any, BinaryIO

from msgspec import Struct

from snellen.core.errors import InputError

MAX_LINE = 256 * 2**20

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){100}""")
_OTHER_CODE_PAGES = ["gb18030", "cp932", "cp949", "cp950", "cp1251", "cp1253", "cp1255", "cp1256"]


class TextFile(Struct, frozen=True):
    path: Path
    encoding: str
    start: int = 0
    """The length of the byte-order mark."""

    def lines(self) -> Iterator[tuple[str, int]]:
        """Each line with its line end, and the byte offset of the next."""
        offset = self.start
        with self._open() as text:
            while line := text.readline(MAX_LINE):
                if len(line) == MAX_LINE:
                    raise InputError(
                        f"{self.path}: a line is over the limit of {MAX_LINE >> 20} MiB. "
                        "Keep large images in files of their own."
                    )
                offset += len(line.encode(self.encoding))
                yield line, offset

    def read(self, characters: int = -1) -> str:
        with self._open() as text:
            return text.read(characters)

    def between(self, start: int, end: int) -> str:
        with self.path.open("rb") as file:
            file.seek(start)
            return file.read(end - start).decode(self.encoding)

    @contextmanager
    def _open(self) -> Iterator[TextIOWrapper]:
        with open_file(self.path) as file:
            file.seek(self.start)
            try:
                yield TextIOWrapper(file, self.encoding, newline="")
            except UnicodeError:
                raise InputError(
                    f"{self.path}: it is not valid {self.encoding} text. Save it as UTF-8."
                ) from None


@contextmanager
def open_file(path: Path) -> Iterator[BinaryIO]:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: a file is wanted here, not a folder, pipe or device")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def find_encoding(path: Path) -> TextFile:
    with open_file(path) as file:
        head = file.read(4096)
        for mark, encoding in _MARKS.items():
            if head.startswith(mark):
                return TextFile(path, encoding, len(mark))
        even, odd = head[::2].count(0), head[1::2].count(0)
        if max(even, odd) > max(len(head) // 8, 4 * min(even, odd)):
            return TextFile(path, "utf-16-le" if odd > even else "utf-16-be")
        if len(re.findall(rb"[\x00-\x08]", head)) > max(2, len(head) // 64):
            raise InputError(f"{path}: it holds binary data, not text")
        file.seek(0)
        decoder = codecs.getincrementaldecoder("utf-8")()
        try:
            while chunk := file.read(2**20):
                decoder.decode(chunk)
        except UnicodeDecodeError:
            return TextFile(path, _code_page(path, chunk))
    return TextFile(path, "utf-8")


def _code_page(path: Path, sample: bytes) -> str:
    as_utf8 = sample.decode("utf-8", "replace")
    damaged = as_utf8.count("\ufffd")
    if len(re.findall(r"[^\x00-\x7f]", as_utf8)) > 3 * damaged:
        raise InputError(f"{path}: it mixes UTF-8 with another encoding. Save it as UTF-8.")
    # Western text has its accented letters one or two at a time, and detectors misjudge it.
    runs = re.findall(rb"[\x80-\xff]+", sample)
    if sum(len(run) for run in runs if len(run) > 2) * 3 <= sum(map(len, runs)):
        return "cp1252"
    from charset_normalizer import from_bytes

    telling = b"\n".join(re.findall(rb"[\x80-\xff][\x40-\xff ]*", sample))
    best = from_bytes(telling, cp_isolation=_OTHER_CODE_PAGES).best()
    return best.encoding if best else "cp1252"


def unix_line_ends(text: str) -> str:
    return re.sub(r"\r+\n?", lambda end: "\n" if "\n" in end[0] else "\n" * len(end[0]), text)


def read_text(path: Path) -> str:
    """The file's text, with no byte-order mark and with `\\n` for every line end."""
    return unix_line_ends(find_encoding(path).read())


def unfenced(text: str) -> str:
    """Without the lines of a Markdown fence around all of it. Line numbers stay true."""
    opening = re.match(r"\s*```\w*(?=[\r\n])", text)
    if opening and text.rstrip().endswith("```"):
        return "\n" * opening[0].count("\n") + text[opening.end() :].rstrip()[:-3]
    return text


def read_toml(path: Path) -> dict[str, Any]:
    text = unfenced(read_text(path))
    try:
        if _ENDLESS_KEY.search(text):  # tomllib would take quadratic time and memory.
            raise RecursionError
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path}: it is nested too deeply") from None
    except ValueError as error:
        advice = ""
        if "\\" in str(error) or "hex value" in str(error):
            advice = " Put a path with backslashes in 'single quotes'."
        elif re.search("=\\s*[“”„‘’]", text):
            advice = ' Use straight quotes ("), not typographic ones.'
        elif "\xa0" in text:
            advice = " It has no-break spaces, as text from a web page does. Type plain ones."
        raise InputError(f"{path}: not valid TOML: {error}.{advice}") from None
