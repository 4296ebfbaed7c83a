"""Where the table lies in a file, and how it is punctuated, judged from its first rows."""

from collections import Counter
from collections.abc import Collection

from tensorlet.nets.tables import cells

Rows = list[list[str]]
# In order of preference: "1,5;2,5" splits evenly at commas too.
SEPARATORS = "\t;,|"


def usual_width(rows: Rows) -> int:
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def evenness(rows: Rows) -> int:
    """How well a separator did: the number of rows that it split into equally many cells."""
    width = usual_width(rows)
    return sum(len(row) == width for row in rows) if width > 1 else 0


def column(rows: Rows, place: int) -> list[str]:
    return [row[place] for row in rows if place < len(row)]


def find_header(rows: Rows, expected: Collection[str] | None) -> int | None:
    """Which of these tidy rows names the columns. `expected` are an earlier table's names."""
    # The first cell does not count: a title has nothing else, and an index has no name.
    fullness = [sum(map(bool, row[1:])) if any(row) else -1 for row in rows]
    fullest = max(fullness)
    # The header is the first of the fullest rows, or one above it that is at least half as full.
    places = [p for p in range(fullness.index(fullest) + 1) if 2 * fullness[p] >= fullest]
    places.sort(key=lambda place: -fullness[place])
    known = {name.casefold() for name in cells.filled(expected or ()) if not cells.is_value(name)}
    for place in places:
        if any(cell.casefold() in known for cell in rows[place]):
            return place
        if _names_columns(rows[place], rows[place + 1 :], on_a_hunch=expected is None):
            return place
    return None


def _names_columns(row: list[str], below: Rows, on_a_hunch: bool) -> bool:
    """Judges by the row's cells that stand above numbers or dates: are they words, or values too?

    `on_a_hunch` allows a header in a table of words alone, where the evidence is weak.
    """
    words: list[str] = []
    values: list[str] = []
    bodies = []
    for place, cell in enumerate(row):
        body = cells.filled(column(below, place))
        if cells.filled([cell]) and 2 * sum(map(cells.is_value, body)) > len(body):
            (values if cells.is_value(cell) else words).append(cell)
            bodies += body
    if not words and not values:
        # Among words alone, a name is told from a category by not coming again.
        repeats = any(cell and cell in column(below, place) for place, cell in enumerate(row))
        return (on_a_hunch or not any(map(any, below))) and not repeats and _has_only_words(row)
    # Columns may be named by years, or by their positions.
    counts_up = _count_up(values)
    if words:
        return len(words) > len(values) or counts_up
    return counts_up and len(values) > 2 and not all(map(str.isdecimal, bodies))


def _count_up(values: list[str]) -> bool:
    if not all(value.isdecimal() and len(value) < 5 for value in values):
        return False
    return all(int(value) == int(values[0]) + step for step, value in enumerate(values))


def _has_only_words(row: list[str]) -> bool:
    return bool(cells.filled(row)) and not any(map(cells.is_value, row))


def find_first_row(rows: Rows) -> int:
    """Where a table with no header starts: below any titles and other remarks."""
    width = usual_width(rows)
    for place, row in enumerate(rows):
        is_remark = len(row) < width or (width > 1 and not any(row[1:]))
        if any(row) and not (is_remark and _has_only_words(row[:1])):
            return place
    return 0


def find_mark(rows: Rows, separator: str, earlier: str | None) -> str | tuple[int, int]:
    """The decimal mark, or else the row and column of a cell such as 1.234 that leaves it open."""
    numbers = {
        (row, place): marks
        for row, texts in enumerate(rows)
        for place, text in enumerate(texts)
        if {*".,"} & {*text} and (marks := cells.marks(text))
    }
    votes = Counter(marks[0] for marks in numbers.values() if len(marks) == 1)
    if votes or not numbers or separator == ",":
        return max(".,", key=votes.__getitem__)
    customary = "," if separator == ";" else "."
    for row, place in numbers:
        if customary not in rows[row][place]:
            return earlier or (row, place)
    return customary
