"""Dates as tables spell them."""

import re
from contextlib import suppress
from datetime import date, timedelta

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_FIRST = re.compile(r"(\d{4})\D{0,2}(\d\d?)\D{0,2}(\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)\D{1,2}(\d\d?)\D{1,2}(\d{4}|\d\d)(?!\d)")
_EXCEL_DAY_0 = date(1899, 12, 30)
ORDERS = frozenset({"dmy", "mdy"})


def readings(cell: str) -> dict[str, date]:
    """The date by day-first and by month-first order, for each order that gives one."""
    if serial := re.fullmatch(r"([345]\d{4})(\.\d+)?", cell):
        return dict.fromkeys(ORDERS, _EXCEL_DAY_0 + timedelta(int(serial[1])))
    named = [number for number, name in enumerate(_MONTHS, 1) if name in cell.lower()]
    numbers = re.findall(r"\d+", cell)
    triples: dict[str, tuple] = {}
    if named and len(numbers) >= 2:
        day, year = numbers[1::-1] if len(numbers[0]) == 4 else numbers[:2]
        triples = dict.fromkeys(ORDERS, (year, named[0], day))
    elif found := _YEAR_FIRST.match(cell):
        triples = dict.fromkeys(ORDERS, found.groups())
    elif found := _YEAR_LAST.match(cell):
        triples = {"dmy": found.group(3, 2, 1), "mdy": found.group(3, 1, 2)}
    days = {}
    for order, triple in triples.items():
        with suppress(ValueError, OverflowError):
            years, months, days_in = map(int, triple)
            days[order] = date(years + 2000 * (years < 100), months, days_in)
    return days
