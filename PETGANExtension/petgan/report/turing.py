"""The marks of a visual Turing test, as words, tables and charts."""

from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np

from petgan.core.result import Cell, Chart, Result, Series, Table
from petgan.core.version import VERSION
from petgan.report.evaluation.material import level_name
from petgan.report.reading import Pair
from petgan.stats.turing import Accuracy, accuracy, cohen_kappa, fleiss_kappa

_COLUMNS = ["pairs", "correct", "accuracy", "95% low", "95% high", "p"]
_ALPHA = 0.05


@dataclass(frozen=True)
class Marks:
    """`sides[reader, pair]` is the side that was taken for real, or empty."""

    readers: list[str]
    pairs: list[Pair]
    sides: np.ndarray
    real_sides: np.ndarray

    def result(self) -> Result:
        overall = self._accuracy()
        assert overall is not None
        each = {name: self._accuracy(n) for n, name in enumerate(self.readers)}
        complete = (self.sides != "").all(0)
        several = len(self.readers) > 1
        kappa = (
            fleiss_kappa(self.sides[:, complete] == "left") if several and complete.any() else None
        )
        values: dict[str, Any] = {
            "accuracy": overall.value,
            "accuracy_low": overall.low,
            "accuracy_high": overall.high,
            "p": overall.p,
            "readers": len(self.readers),
            "answers": int((self.sides != "").sum()),
            "fleiss_kappa": kappa,
            "by_reader": {name: one.value for name, one in each.items() if one},
        }
        tables = {
            "readers": self._table("Accuracy by reader and class", by_reader=True, by_level=False),
            "levels": self._table("Accuracy by class and level", by_reader=False, by_level=True),
        }
        if several:
            tables["agreement"] = self._agreement()
            tables["readers-levels"] = self._table(
                "Accuracy by reader, class and level", True, True
            )
        notes = [_verdict("The readers together", overall)] * several
        for name, one in each.items():
            assert one is not None
            left = len(self.pairs) - one.pairs
            notes.append(
                _verdict(f"Reader {name}", one) + f" {left} pairs are unanswered." * (left > 0)
            )
        return Result(values, tables=tables, charts=self._charts(), notes=notes, synthetic=True)

    def methods(self) -> str:
        return (
            f"In a visual Turing test dealt by PETGAN {VERSION}, each reader "
            f"(n = {len(self.readers)}) was given {len(self.pairs)} pairs of a real and a "
            "synthetic axial slice of the same class and level "
            f"(levels {', '.join(map(str, self._levels))}), and chose the real one. The "
            "order and the sides were random, and both slices had one grid and grey window. An "
            "accuracy of 50% means that they are indistinguishable. Intervals are Clopper and "
            "Pearson's, and tests are two-sided binomial tests. Readers saw the same pairs, so "
            "for the readers together a pair counts once, with the share of them who were right. "
            "Each scan recurs at every level, which the intervals across levels do not allow for. "
            "Agreement on the chosen side is Cohen's and Fleiss's kappa."
        )

    @property
    def _labels(self) -> list[str]:
        return sorted({pair.label for pair in self.pairs})

    @property
    def _levels(self) -> list[int]:
        return sorted({pair.level for pair in self.pairs})

    def _accuracy(
        self, reader: int | None = None, label: str | None = None, level: int | None = None
    ) -> Accuracy | None:
        """None stands for all of them."""
        wanted = [label in (None, p.label) and level in (None, p.level) for p in self.pairs]
        sides = self.sides[:, wanted] if reader is None else self.sides[[reader]][:, wanted]
        votes, right = (sides != "").sum(0), (sides == self.real_sides[wanted]).sum(0)
        return accuracy(right[votes > 0] / votes[votes > 0]) if votes.any() else None

    def _table(self, title: str, by_reader: bool, by_level: bool) -> Table:
        readers: list[int | None] = list(range(len(self.readers))) if by_reader else [None]
        levels: list[int | None] = list(self._levels) if by_level else [None]
        labels: list[str | None] = list(self._labels)
        if not by_level and len(labels) > 1:
            labels.insert(0, None)
        rows: list[list[Cell]] = []
        for reader, label, level in product(readers, labels, levels):
            if one := self._accuracy(reader, label, level):
                name = "together" if reader is None else self.readers[reader]
                cells = [one.pairs, one.correct, one.value, one.low, one.high, one.p]
                rows.append([name, label or "all", *([level] if by_level else []), *cells])
        columns = ["reader", "class", *(["level"] if by_level else []), *_COLUMNS]
        return Table(title, columns, rows, "p is against guessing, and is not adjusted.")

    def _agreement(self) -> Table:
        rows: list[list[Cell]] = []
        for (first, a), (second, b) in combinations(zip(self.readers, self.sides, strict=True), 2):
            if (both := (a != "") & (b != "")).any():
                kappa = cohen_kappa(a[both] == "left", b[both] == "left")
                rows.append([first, second, int(both.sum()), float((a == b)[both].mean()), kappa])
        columns = ["reader", "other reader", "pairs", "agreement", "Cohen's kappa"]
        return Table("Agreement between readers", columns, rows)

    def _charts(self) -> dict[str, Chart]:
        levels = {
            label: {level_name(n): self._accuracy(None, label, n) for n in self._levels}
            for label in self._labels
        }
        readers = {
            label: {name: self._accuracy(n, label) for n, name in enumerate(self.readers)}
            for label in self._labels
        }
        return {
            "levels": _bars("Accuracy by level", levels, "Kang's Figure 5. "),
            "readers": _bars("Accuracy by reader", readers),
        }


def _bars(title: str, classes: dict[str, dict[str, Accuracy | None]], source: str = "") -> Chart:
    names = list(next(iter(classes.values())))
    series = []
    for label, found in classes.items():
        bars = [(one.value, one.low, one.high) if one else (np.nan,) * 3 for one in found.values()]
        values, low, high = np.transpose(bars).tolist()
        series.append(Series(label, names, values, low, high))
    series.append(Series("guessing", names, [0.5] * len(names), dashed=True))
    caption = f"{source}With exact 95% intervals. The nearer to 0.5, the more alike."
    return Chart(title, "bar", "", "Real slice chosen", series, [0.0, 1.0], caption)


def _verdict(who: str, one: Accuracy) -> str:
    if one.p > _ALPHA:
        meaning = "no better than guessing, at this number of pairs"
    elif one.value > 0.5:
        meaning = "the slices can be told apart"
    else:
        meaning = "the slices can be told apart, and the synthetic ones were taken for real"
    return (
        f"{who} chose the real slice in {one.value:.0%} of {one.pairs} pairs "
        f"(95% interval {one.low:.0%} to {one.high:.0%}): {meaning}."
    )
