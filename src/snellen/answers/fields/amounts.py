"""Amounts by value: 9, 9.00, RM 9.00, $1,234.50, 1.234,50 € and (5.00)."""

import re
import unicodedata
from decimal import Decimal

_AMOUNT = re.compile(
    r"(?P<before>\D{0,12}?)(?P<number>\d(?:[\d.,' ]{0,40}\d)?|(?<![^\W\d])[.,]\d+)"
    r"(?P<after>\D{0,12})"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])(?:\d{2,3}\1)*\d{3}")
_CURRENCIES = {
    "$": "usd us$ cad c$ ca$ aud a$ au$ nzd nz$ sgd s$ hkd hk$ twd nt$ mxn brl r$ dollar dollars",
    "€": "eur euro euros",
    "£": "gbp",
    "¥": "jpy cny rmb yen yuan 円 元",
    "₹": "inr rs",
    "₩": "krw 원",
    "₽": "rub руб",
    "₺": "try tl",
    "฿": "thb",
    "₱": "php",
    "₫": "vnd",
    "rm": "myr",
    "rp": "idr",
    "kr": "sek nok dkk",
    "zł": "pln",
    "kč": "czk",
    "chf": "",
    "aed": "",
    "sar": "",
    "zar": "",
}
"""Each sign, with the codes and names that it can stand for."""
_SIGN_OF = {name: sign for sign, names in _CURRENCIES.items() for name in (sign, *names.split())}


def same_amount(answer: str, gold: str, *, decimal_mark: str = "") -> bool | None:
    """Return None unless both are amounts. With `decimal_mark`, any unit may stand beside them.

    >>> same_amount("RM 1.234,50", "1234.5"), same_amount("€5", "$5")
    (True, False)
    """
    given, wanted = _read(answer, decimal_mark), _read(gold, decimal_mark)
    if not (given and wanted):
        return None
    return given[0] == wanted[0] and _same_unit(given[1], wanted[1])


def _same_unit(a: str, b: str) -> bool:
    """A unit may be left out. `$` fits both USD and CAD, which don't fit each other."""
    if not (a and b) or a == b:
        return True
    are_codes = all(unit.isascii() and unit.isalpha() and len(unit) == 3 for unit in (a, b))
    names_one_twice = {a, b} in ({"cny", "rmb"}, {"jpy", "yen"})
    return _SIGN_OF.get(a, a) == _SIGN_OF.get(b, b) and (names_one_twice or not are_codes)


def _read(text: str, decimal_mark: str) -> tuple[Decimal, str] | None:
    text = unicodedata.normalize("NFKC", text).casefold().strip()
    text = re.sub(r"[.,]-$", "", text.replace("−", "-").replace("’", "'"))
    if not (found := _AMOUNT.fullmatch(text)):
        return None
    number, around = found["number"], f"{found['before']} {found['after']}"
    unit = re.sub(r"\A[ (+-]+|[ .)-]+\Z", "", around)
    is_currency = unit in _SIGN_OF or (len(unit) == 1 and unicodedata.category(unit) == "Sc")
    is_identifier = re.match(r"0\d", number)
    if not decimal_mark and (is_identifier or (unit and not is_currency)):
        return None
    size = _size(number, decimal_mark or ".")
    if size is None:
        return None
    negative = "-" in around or (text.startswith("(") and text.endswith(")"))
    return -size if negative else size, unit


def _size(number: str, decimal_mark: str) -> Decimal | None:
    """`decimal_mark` settles only the forms that could be either, such as 1,234 and 1.234."""
    grouped = _GROUPED.fullmatch(number)
    if grouped and (grouped[1] != decimal_mark or number.count(decimal_mark) > 1):
        return Decimal(number.replace(grouped[1], ""))
    at = max(number.rfind("."), number.rfind(","))
    whole, decimals = (number[:at] or "0", number[at + 1 :]) if at >= 0 else (number, "0")
    if (grouped := _GROUPED.fullmatch(whole)) and grouped[1] != number[at]:
        whole = whole.replace(grouped[1], "")
    return Decimal(f"{whole}.{decimals}") if (whole + decimals).isdecimal() else None
