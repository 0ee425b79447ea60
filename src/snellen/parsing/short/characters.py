"""Rewrites other scripts' digits and punctuation as ASCII, by Unicode's tables."""

import unicodedata

from snellen.parsing.prose.regex import regex

PAD = "\u2060"
"""Fills the place of a longer spelling, so that a span still indexes the original text."""

_BY_NAME = {
    "DECIMAL SEPARATOR": ".",
    "THOUSANDS SEPARATOR": ",",
    "PERCENT SIGN": "%",
    "QUESTION MARK": "?",
    "ARABIC COMMA": ",",
    "DANDA": "。",
    "ARABIC FULL STOP": "。",
    "HYPHEN": "-",
    "MINUS SIGN": "-",
    "FIGURE DASH": "-",
    "FRACTION SLASH": "/",
    "DOUBLE LOW-9 QUOTATION MARK": '"',
    "DOUBLE ANGLE QUOTATION MARK": '"',
    "CORNER BRACKET": '"',
}
_GROUP_SEPARATOR = regex(
    r"(?<=[0-9])(?:,\\!|\\[,;: ]|\\(?:text|mathrm)\{,\}|\{,\}(?:\\!)?|[\xa0\u2009\u202f'’~]) ?"
    r"(?=[0-9]{3}(?![0-9]))"
)


class _Ascii(dict[int, str]):
    """A table for `str.translate` that looks each character up when it first occurs."""

    def __missing__(self, code: int) -> str:
        char = plain = chr(code)
        category, name = unicodedata.category(char), unicodedata.name(char, "")
        if category == "Nd" or name.startswith("CIRCLED DIGIT"):
            plain = str(unicodedata.digit(char))
        elif category == "Zs":
            plain = " "
        elif category[0] in "PS" and not name.startswith(("PLUS", "INVERTED", "SU")):
            plain = next((sign for part, sign in _BY_NAME.items() if name.endswith(part)), char)
        self[code] = plain
        return plain


_ASCII = _Ascii({ord("﹣"): "-"})


def standardised(text: str) -> str:
    """Return a text of the same length, with ASCII digits and commas between their groups."""
    grouped = _GROUP_SEPARATOR.sub(lambda found: ",".ljust(len(found[0]), PAD), text)
    return grouped if grouped.isascii() else grouped.translate(_ASCII)
