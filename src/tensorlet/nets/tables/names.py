"""Finding columns by the names and numbers that users, or an earlier table, give them."""

from collections.abc import Collection, Sequence

from tensorlet.nets.dataset import InputError
from tensorlet.nets.tables import cells
from tensorlet.nets.tables.notes import listed
from tensorlet.nets.tables.sheets import Sheet


def find(name: str, names: Collection[str]) -> str | None:
    if name in names:
        return name
    alike = [other for other in names if other.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else None


def resolve(given: str, sheet: Sheet) -> str:
    """The column with this name, or else with this number, counting from 1."""
    text = cells.tidy(str(given))
    if name := find(text, sheet.names):
        return name
    if text.isdecimal() and 1 <= int(text) <= len(sheet.names):
        return sheet.names[int(text) - 1]
    raise InputError(
        f"{sheet.file} has no column {text!r}. Give a number from 1 to {len(sheet.names)}, or "
        f"one of {listed(sheet.names, 30)}."
    )


def resolve_all(given: Sequence[str], sheet: Sheet) -> list[str]:
    """Each item is a column, or several with commas between."""
    groups = ([item] if find(str(item), sheet.names) else str(item).split(",") for item in given)
    return [resolve(item, sheet) for group in groups for item in group]


def align(
    sheet: Sheet, orders: Sequence[Sequence[str]], needed: Collection[str], by_name: bool
) -> None:
    """Gives a sheet's columns the names of an earlier table's, `orders[0]`.

    Where either has no header, the sheet must have the columns of one of `orders`.
    """
    if by_name and sheet.has_header:
        exact = {*orders[0]} & {*sheet.names}
        unmatched = {name.casefold(): name for name in orders[0] if name not in exact}
        sheet.names[:] = [n if n in exact else unmatched.pop(n.casefold(), n) for n in sheet.names]
        present = {*sheet.names}
        if missing := [name for name in needed if name not in present]:
            raise InputError(
                f"{sheet.file} lacks {'these columns' if missing[1:] else 'a column'}: "
                f"{listed(missing, 30)}. It has {listed(sheet.names, 30)}."
            )
        return
    width = len(sheet.names)
    for order in orders:
        if len(order) <= width and not any(any(row[len(order) :]) for row in sheet.head):
            sheet.names[: len(order)] = order
            if by_name:
                sheet.notes.append(f"{sheet.file} has no header: took it to hold {listed(order)}.")
            return
    raise InputError(
        f"{sheet.file} has {width} columns, but {len(orders[0])} are expected: "
        f"{listed(orders[0], 30)}. Without a header in both files, columns are matched by position."
    )
