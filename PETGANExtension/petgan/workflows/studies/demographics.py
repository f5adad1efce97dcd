"""Table 1 of Kang et al. 2020: the two classes side by side."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from petgan.cohorts.words import is_missing
from petgan.core.cohort import Cohort, Row
from petgan.core.errors import PetganError
from petgan.core.result import Cell, Table
from petgan.stats.groups import ALPHA, compare_counts, compare_numbers

# The report is shared, and any other column may hold names or dates.
_KNOWN = re.compile(
    r"(pt)?(age|sex|gender|educat(ion)?)(years|y)?|k?mmse|moca|cdr(sb)?|diagnosis|dx|apoe4?|suvr"
)
_MOST_CATEGORIES = 8
_RAREST_CATEGORY = 3


def require_columns(cohort: Cohort, named: Sequence[str]) -> None:
    present = {_key(column) for row in cohort for column in row.extra}
    if absent := [name for name in named if _key(name) not in present]:
        raise PetganError(f"The cohort has no column '{absent[0]}'. Check --demographics.")


def demographics(cohort: Cohort, classes: Sequence[str], named: Sequence[str]) -> Table:
    first: dict[str, Row] = {}
    for row in cohort:
        first.setdefault(row.subject, row)
    groups = [[row for row in first.values() if row.label == label] for label in classes]
    rows: list[list[Cell]] = [["Subjects", "", *map(len, groups), len(first), "", None]]
    for column in dict.fromkeys(column for row in cohort for column in row.extra):
        if _KNOWN.fullmatch(_key(column)) or _key(column) in map(_key, named):
            cells = [[row.extra.get(column, "") for row in group] for group in groups]
            known = [[cell for cell in group if not is_missing(cell)] for group in cells]
            rows += _describe(column, known) if min(map(len, known)) > 1 else []
    return Table(
        "Demographics",
        ["variable", "category", *classes, "total", "test", "p"],
        rows,
        f"Counts, or mean ± standard deviation, at each subject's first row. Kang's tests, "
        f"two-sided, with significance at {ALPHA}.",
    )


def _describe(column: str, groups: list[list[str]]) -> list[list[Cell]]:
    try:
        numbers = [np.array([float(cell.replace(",", ".")) for cell in group]) for group in groups]
    except ValueError:
        return _categories(column, groups)
    everyone = np.concatenate(numbers)
    if len(set(everyone)) <= 3 or _key(column) == "apoe":  # Codes, such as 1 and 2 for sex.
        return _categories(column, groups)
    found = compare_numbers(*numbers)
    spreads = [f"{values.mean():.2f} ± {values.std(ddof=1):.2f}" for values in (*numbers, everyone)]
    return [[column, "", *spreads, found.test, found.p]]


def _categories(column: str, groups: list[list[str]]) -> list[list[Cell]]:
    """Rare values are pooled: they would single a subject out, and they upset the test."""
    spelling = {cell.casefold(): cell for group in groups for cell in group}
    totals = Counter(cell.casefold() for group in groups for cell in group)
    common = {key for key, n in totals.most_common(_MOST_CATEGORIES) if n >= _RAREST_CATEGORY}
    shown = {key: spelling[key] if key in common else "(other)" for key in totals}
    tallies = [Counter(shown[cell.casefold()] for cell in group) for group in groups]
    counts = {name: [tally[name] for tally in tallies] for name in sorted(set(shown.values()))}
    found = compare_counts(list(counts.values()))
    rows: list[list[Cell]] = [[column, name, *n, sum(n), "", None] for name, n in counts.items()]
    rows[0][-2:] = [found.test, found.p]
    return rows


def _key(column: str) -> str:
    return re.sub(r"[\W_]", "", column.casefold())
