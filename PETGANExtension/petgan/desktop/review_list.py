"""The table of a review's scans."""

from collections.abc import Callable

import qt
from slicer.i18n import tr as _

from petgan.workflows.review import Review, Scan


class ScanList:
    def __init__(self, chosen: Callable[[], None]) -> None:
        headers = [_("Subject"), _("Quality"), _("SUVR"), _("Decision")]
        self.widget = table = qt.QTableWidget(0, len(headers))
        table.objectName, table.minimumHeight = "review_scans", 200
        table.setHorizontalHeaderLabels(headers)
        table.editTriggers = qt.QAbstractItemView.NoEditTriggers
        table.selectionBehavior = qt.QAbstractItemView.SelectRows
        table.selectionMode = qt.QAbstractItemView.SingleSelection
        table.horizontalHeader().defaultSectionSize = 75
        table.horizontalHeader().setSectionResizeMode(0, qt.QHeaderView.Stretch)
        table.verticalHeader().defaultSectionSize = 22
        table.connect("currentCellChanged(int,int,int,int)", chosen)

    @property
    def scan(self) -> Scan:
        return self._review.scans[self.widget.currentRow()]

    def fill(self, review: Review, scan_id: str | None) -> None:
        """Go to the given scan, or else to the first that has no decision."""
        self._review = review
        self.widget.blockSignals(True)
        self.widget.rowCount = len(review.scans)
        for row in range(len(review.scans)):
            self._write(row)
        wanted = (
            row
            for row, scan in enumerate(review.scans)
            if (scan.id == scan_id if scan_id else not review.decision(scan))
        )
        self.widget.setCurrentCell(next(wanted, 0), 0)
        self.widget.blockSignals(False)

    def mark(self) -> None:
        self._write(self.widget.currentRow())

    def step(self, rows: int) -> bool:
        row = self.widget.currentRow() + rows
        if is_there := 0 <= row < self.widget.rowCount:
            self.widget.setCurrentCell(row, 0)
        return is_there

    def _write(self, row: int) -> None:
        scan = self._review.scans[row]
        undecided = _("Set aside") if scan.doubtful or not scan.prepared else ""
        words = {"accept": _("Accepted"), "reject": _("Rejected"), "": undecided}
        figures = ["" if one is None else f"{one:.2f}" for one in (scan.quality, scan.suvr)]
        for column, text in enumerate(
            [scan.raw.name, *figures, words[self._review.decision(scan)]]
        ):
            self.widget.setItem(row, column, qt.QTableWidgetItem(text))
