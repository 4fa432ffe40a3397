"""Reading numbers as people type them, and comparing them with exact ones."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

MAX_CHARACTERS = 500
ROUNDING = Fraction(1, 200)
"""The most by which a rounded answer may be off: it needs two decimal places."""

_FLOAT_ERROR = Fraction(1, 10**6)
_DECIMAL = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d\d?)?"
_NUMBER = re.compile(rf"({_DECIMAL})(?:/({_DECIMAL}))?")


@dataclass(frozen=True)
class Typed:
    value: Fraction
    tolerance: Fraction
    """How far from `value` a number can be that is rightly written in this way."""

    def matches(self, exact: Fraction) -> bool:
        return abs(self.value - exact) <= max(self.tolerance, _FLOAT_ERROR)


def as_text(answer: object) -> str:
    """Return a number, a string, or a list or array of them, as it would be typed."""
    if hasattr(answer, "tolist"):
        answer = answer.tolist()
    if isinstance(answer, list | tuple):
        return ", ".join(as_text(item) for item in answer)
    return str(answer)


def read_numbers(text: str) -> list[Typed] | None:
    """Read "3/4, -0.5" or "[1 2]". Return None if it is anything but numbers."""
    if len(text) > MAX_CHARACTERS:
        return None
    text = re.sub(r"\s*/\s*", "/", text.lower().replace("\N{MINUS SIGN}", "-"))
    words = re.findall(r"""[^\s,;()\[\]"']+""", text)
    numbers = [number for word in words if (number := _read_number(word))]
    return numbers if len(numbers) == len(words) else None


def _read_number(word: str) -> Typed | None:
    found = _NUMBER.fullmatch(word)
    if not found:
        return None
    top, bottom = found.groups()
    if bottom is None:
        last_place = Fraction(10) ** int(Decimal(top).as_tuple().exponent)
        return Typed(Fraction(top), min(last_place / 2, ROUNDING))
    if Fraction(bottom) == 0:
        return None
    return Typed(Fraction(top) / Fraction(bottom), Fraction(0))
