"""What one cell of a CSV file says: a number, a name, a unit, or that a value is missing."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

_TRUTHS = {"false": 0, "true": 1}
# The minus of typesetters, and the full-width signs of East Asian keyboards.
_SIGNS = str.maketrans("−－＋．", "--+.")
_OTHER_MARK = {".": ",", ",": "."}

_MISSING = re.compile(r"na|#?n/a|nan|[-+]?inf(inity)?|null|none|missing|#[a-z/0]+[!?]", re.I)
_NUMBER = re.compile(r"\(?[-+]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?([-+]?[\d.]*(e[-+]?\d+)?j)?\)?", re.I)
# Digits in groups of three: 1,200.5 or 1.200,5 or 1 200 or 1'200.
_GROUPED = re.compile(
    r"[-+]?[1-9]\d{0,2}(?P<between>[.,'’ \u00a0\u2009\u202f])\d{3}(?P<more>(?P=between)\d{3})*"
    r"((?!(?P=between))(?P<mark>[.,])\d*)?"
)

_SYMBOL = r"[GMkhdcmµμun]?(m|g|s|[lL]|A|V|Wh?|J|N|K|Pa|Hz|B|mol|bar|cal)|mmHg|[°º][CF]?|[%‰$€£¥]"
_WORD = r"(year|yr|month|week|day|hour|hr|minute|min|second|sec|lb|unit|point|count|degree)s?"
_ONE_UNIT = rf"({_SYMBOL}|{_WORD}|[hdt]|in|ft|oz|mph|bpm|rpm|ppm|dB|USD|EUR|GBP|JPY)(\^?-?\d|[²³])?"
# Anything in brackets, or the likes of kg, m/s² and 1/min.
_UNIT = re.compile(rf"\(.+\)|\[.+\]|(1/)?{_ONE_UNIT}([/·*]{_ONE_UNIT})*")


class Cell(NamedTuple):
    line: int
    column: int
    text: str


class CellError(Exception):
    """A cell that cannot be read. The reason never shows its value, which may be a secret."""

    def __init__(self, cell: Cell, reason: str) -> None:
        self.cell, self.reason = cell, reason


class NotANumberError(CellError):
    """A cell of text."""


def cleaned(text: str) -> str:
    return text.strip() if text.isascii() else text.strip().translate(_SIGNS)


def folded(name: str) -> str:
    """A name, whatever its case and its Unicode form."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def is_number(text: str) -> bool:
    text = cleaned(text)
    return bool(_NUMBER.fullmatch(text) or _GROUPED.fullmatch(text)) or text.lower() in _TRUTHS


def is_missing(text: str) -> bool:
    return bool(_MISSING.fullmatch(text.strip()))


def is_name(text: str) -> bool:
    return not is_missing(text) and bool(re.match(r"[#_\[( ]*[^\W\d]", text.strip()))


def is_unit(text: str) -> bool:
    is_value = is_number(text) or is_missing(text.strip("()[] "))
    return bool(_UNIT.fullmatch(text.strip())) and not is_value


class Notation:
    """How one file writes its numbers, as far as the user has said or its cells have shown."""

    def __init__(self, mark: str | None, separator: str) -> None:
        self.mark = mark
        self._separator = separator
        # Beside 0.5, the cell 1,234 may still be a decimal in another hand. It is 1234 only once
        # the user has named the mark, or a cell such as 1,200.5 has shown that digits are grouped.
        self._groups_digits = mark is not None

    def learn(self, cells: Iterable[Cell], text: str) -> None:
        """A mark that cannot stand between thousands is the decimal one. `text` joins the cells."""
        present = {mark for mark in _OTHER_MARK if mark in text}
        doubtful = None
        for cell in cells:
            if self._groups_digits or present <= {self.mark}:
                return
            marks = re.findall(r"[.,]", cell.text)
            if not marks or not is_number(cell.text):
                continue
            grouped = _GROUPED.fullmatch(cell.text)
            if not grouped or grouped["between"] not in _OTHER_MARK:
                self.mark = self.mark or marks[-1]
            elif grouped["mark"] or grouped["more"]:
                self.mark = self.mark or _OTHER_MARK[grouped["between"]]
                self._groups_digits = True
            else:
                doubtful = doubtful or (cell, marks[0])
        if self.mark or not doubtful:
            return
        cell, mark = doubtful
        # Semicolons come from the countries that write 1.234 for a whole number.
        if mark == "," or self._separator == ";":
            raise CellError(
                cell,
                f"the {mark!r} here may mark decimals or thousands; "
                "say --decimal=point or --decimal=comma",
            )
        self.mark = mark

    def number(self, cell: Cell, kind: str) -> complex | Decimal:
        """The value for an input of this kind. One for an integer is never rounded."""
        if not cell.text or is_missing(cell.text):
            raise CellError(cell, "the value is missing, or not finite")
        if cell.text.lower() in _TRUTHS:
            return _TRUTHS[cell.text.lower()]
        # Python's own parsers take more than a number, such as 3_0.
        if is_number(cell.text):
            text = self._plain(cell)
            try:
                if kind == "complex":
                    return complex(text if "j" in text.lower() else float(text))
                if kind == "real":
                    return float(text)
                return int(text) if text.lstrip("+-").isdecimal() else Decimal(text)
            except (ValueError, InvalidOperation):
                pass
        raise NotANumberError(cell, "this is not a plain number")

    def _plain(self, cell: Cell) -> str:
        """The number with a decimal point, and nothing between its thousands."""
        text, other = cell.text, _OTHER_MARK[self.mark or "."]
        grouped = _GROUPED.fullmatch(text)
        if grouped and self._stands_between_thousands(grouped["between"]):
            text = text.replace(grouped["between"], "")
        if other in text:
            option = "--decimal=" + ("comma" if self.mark == "," else "point")
            remedy = f"if it stands between thousands, say {option}"
            if not grouped or grouped["between"] != other:
                remedy = "save the file with one kind of mark"
            raise CellError(
                cell, f"the decimal mark is {self.mark!r}, but this number has the other; {remedy}"
            )
        return text.replace(",", ".")

    def _stands_between_thousands(self, sign: str) -> bool:
        if sign in _OTHER_MARK:
            return self._groups_digits and sign != self.mark
        # The line `1 200,5` may be one number, or two that a space separates.
        return not sign.isspace() or self._separator != ","
