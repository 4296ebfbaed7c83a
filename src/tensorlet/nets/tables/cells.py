"""What the text of one cell means."""

import math
import re
import unicodedata
from collections.abc import Iterable

GAPS = {"", "?", "na", "n/a", "nan", "null", "<na>", "#n/a", "#div/0!", "#value!", "#ref!", "#num!"}
GAPS |= {"#name?", "#null!"}
# Among words these may be a category, such as the kind of garage that a house has.
GAPS_IN_NUMBERS = GAPS | {"none", "nil", "missing", "n.a.", "nat", "-", "--", "\u2014", "."}
OTHER_MARK = {".": ",", ",": "."}

_CURRENCY = re.compile(r"[A-Z]{0,2}\$|[€£¥₹₩₽]|\b(USD|EUR|GBP|CHF)\b")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(\d+|[1-9]\d{{0,2}}(([{other}]\d\d)*[{other} '\u2019]\d{{3}})+|(?=[{mark}]\d))"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, other in OTHER_MARK.items()
}
_SEPARATORS = {
    mark: str.maketrans(mark, ".", other + " '\u2019") for mark, other in OTHER_MARK.items()
}
_DIGIT_CODE = re.compile(r"0\d+|\d{16,}")

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAYS = [
    r"\d{4}([-/.]\d\d?){2}",
    r"\d{4}[-/](0[1-9]|1[0-2])",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d",
    rf"\d\d?[- ]{_MONTH}[- ]\d\d(\d\d)?",
    rf"{_MONTH} (\d\d?,? )?\d{{4}}",
]
_TIME = r"(T|,? )\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?( ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?))?"
_DATE = re.compile(rf"([a-z]{{3,9}}, )?({'|'.join(_DAYS)})({_TIME})?", re.IGNORECASE)


def tidy(text: str) -> str:
    """The text without padding, and with one spelling for what looks alike."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\u2212", "-").replace("\u2013", "-")
    return " ".join(text.split())


def number(text: str, mark: str) -> float:
    """The value of a tidy cell whose decimal mark is `mark`, or NaN if it is no number."""
    if _NUMBER[mark].fullmatch(text):
        return float(text.translate(_SEPARATORS[mark]))
    text = _CURRENCY.sub("", unicodedata.normalize("NFKC", text)).strip()
    divisor = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").strip()
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    text = text.replace("- ", "-").strip()
    if not _NUMBER[mark].fullmatch(text):
        return math.nan
    return float(text.translate(_SEPARATORS[mark])) / divisor


def marks(text: str) -> list[str]:
    """The decimal marks under which a tidy cell is a number."""
    fitting = [mark for mark in OTHER_MARK if not math.isnan(number(text, mark))]
    if len(fitting) == 2 and _CURRENCY.search(text):
        return [mark for mark in fitting if mark not in text]  # Money has no third decimal.
    return fitting


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text))


def is_value(text: str) -> bool:
    return bool(marks(text)) or is_date(text)


def is_code(text: str) -> bool:
    """Whether these digits would not survive as a number: leading zeros, or too many."""
    return bool(_DIGIT_CODE.fullmatch(text))


def filled(texts: Iterable[str]) -> list[str]:
    return [text for text in texts if text.lower() not in GAPS_IN_NUMBERS]


def spelled(value: float) -> str:
    """One spelling for a number that names a category, so that 1.000000e+00 is 1."""
    return repr(value + 0.0).removesuffix(".0")
