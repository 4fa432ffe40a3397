"""Lists of students as people save them, in CSV or Excel files, and CSV that is safe to open."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from zipfile import ZipFile

from autograder.errors import UserError
from autograder.inert import spreadsheet_text

MAX_TABLE_BYTES = 50 * 2**20
MAX_WORKBOOK_ROWS = 100_000
MAX_TITLE_ROWS = 20

# Headings without case, spaces and punctuation. The first that a file has gives a person's id.
_IDS = """
    id canvasuserid studentid studentnumber studentno userid canvasid idnumber orgdefinedid
    sisuserid sisid identifier matrikelnummer username login loginid sisloginid netid integrationid
    email emailaddress studentemail mail emailadresse
""".split()  # noqa: SIM905
_NAMES = ("fullname", "studentname", "name", "student")
_FIRST_NAMES = ("firstname", "givenname", "first", "vorname", "prénom")
_LAST_NAMES = ("lastname", "surname", "familyname", "last", "nachname", "nom")
_KNOWN_HEADINGS = {*_IDS, *_NAMES, *_FIRST_NAMES, *_LAST_NAMES}


@dataclass(frozen=True)
class Row:
    line: int
    cells: tuple[str, ...]
    """As the file has them."""

    def __getitem__(self, column: int) -> str:
        """A cell's plain text. Spreadsheets leave out the empty cells that end a row."""
        cell = self.cells[column] if column < len(self.cells) else ""
        return " ".join(unicodedata.normalize("NFKC", cell).split())


@dataclass(frozen=True)
class Table:
    path: Path
    separator: str
    rows: tuple[Row, ...]
    header: Row
    keys: tuple[str, ...]
    """The headings, squashed."""

    @cached_property
    def body(self) -> list[Row]:
        return [row for row in self.rows if row.line > self.header.line]

    def has(self, *keys: str) -> bool:
        return set(keys) <= set(self.keys)

    def columns(self, *keys: str) -> tuple[int, ...]:
        """Where these headings are, in the order asked for."""
        return tuple(self.keys.index(key) for key in dict.fromkeys(keys) if key in self.keys)

    def cell(self, row: Row, *keys: str) -> str:
        """A row's text under the first of these headings that the table has."""
        return next((row[column] for column in self.columns(*keys)), "")

    @cached_property
    def name_columns(self) -> tuple[int, ...]:
        """The first and last name, or else the whole name."""
        first, last = self.columns(*_FIRST_NAMES), self.columns(*_LAST_NAMES)
        if first and (family := last or self.columns("name")):
            return first[0], family[0]
        return (self.columns(*_NAMES) or last or first)[:1]

    def id_columns(self, preferred: str = "") -> tuple[int, ...]:
        ids, student = self.columns(preferred or _IDS[0], *_IDS), self.columns("student")
        return student + ids if student != self.name_columns or not ids else ids

    def identity_columns(self) -> tuple[int, ...]:
        return self.id_columns() + self.name_columns


def read_table(path: Path) -> Table:
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise UserError(f"{path} is larger than the limit of {MAX_TABLE_BYTES // 2**20} MB.")
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
    is_workbook = path.suffix.lower() == ".xlsx"
    separator, found = (",", _workbook_rows(path, data)) if is_workbook else _csv_rows(path, data)
    rows = tuple(row for row in found if "".join(row.cells).strip())
    if not rows:
        raise UserError(f"{path} is empty.")
    header = max(
        rows[:MAX_TITLE_ROWS], key=lambda row: len(_KNOWN_HEADINGS & {*map(squash, row.cells)})
    )
    return Table(path, separator, rows, header, tuple(map(squash, header.cells)))


def _workbook_rows(path: Path, data: bytes) -> list[Row]:
    from openpyxl import load_workbook

    try:
        if sum(part.file_size for part in ZipFile(io.BytesIO(data)).infolist()) > MAX_TABLE_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_TABLE_BYTES // 2**20} MB")
        sheet = load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets[0]
        sheet.reset_dimensions()  # Some programs state a size that leaves rows out.
        values = list(islice(sheet.values, MAX_WORKBOOK_ROWS + 1))
        if len(values) > MAX_WORKBOOK_ROWS:
            raise ValueError(f"it has more than {MAX_WORKBOOK_ROWS:,} rows")
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise UserError(f"{path} cannot be read as an Excel workbook: {error}.") from error
    return [
        Row(line, tuple("" if cell is None else str(cell) for cell in cells))
        for line, cells in enumerate(values, start=1)
    ]


def _csv_rows(path: Path, data: bytes) -> tuple[str, list[Row]]:
    from bs4 import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise UserError(f'{path} is not text. Save it as "CSV UTF-8" or as .xlsx.')
    lines = io.StringIO(text, newline="").readlines()
    # Moodle puts a student's whole text entry in one cell.
    csv.field_size_limit(MAX_TABLE_BYTES)
    separator = max(",;\t", key=lambda separator: _regularity(lines, separator))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Row(line, tuple(cells)))
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: a quotation mark is out of place.") from error
    return separator, rows


def _regularity(lines: list[str], separator: str) -> tuple[int, int]:
    """How many of the first rows this separator splits into equally many cells, and that number."""
    # A quoted cell may hold many lines with another separator in each, as a program does.
    rows = re.sub(r'"[^"]*"', "", "".join(lines)).splitlines()[:50]
    widths = Counter(row.count(separator) + 1 for row in rows if separator in row)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def words(text: str) -> list[str]:
    """A heading or a name without its letter case, punctuation and Unicode variants."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()


def squash(text: str) -> str:
    return "".join(words(text))


def number(text: str) -> float | None:
    """A number with either decimal mark. None for other text, and for the ambiguous `1,250`."""
    text = unicodedata.normalize("NFKC", text).replace(" ", "")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        return None
    try:
        value = float(re.sub(r"[.,](?=.*[.,])", "", text).replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def csv_bytes(rows: Iterable[Sequence[str]], separator: str = ",") -> bytes:
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(rows)
    text = out.getvalue()
    # Excel takes a file for UTF-8 only if it opens with a byte-order mark.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="replace")


def plain_csv(header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> bytes:
    """A CSV file in which None is empty and no cell can become a formula."""
    return csv_bytes([_plain_cell(cell) for cell in row] for row in (header, *rows))


def _plain_cell(cell: str | float | None) -> str:
    if isinstance(cell, str):
        return spreadsheet_text(cell)
    return "" if cell is None or not math.isfinite(cell) else f"{cell:.15g}"
