"""A result in the panel: its notes, figures, preview, tables and charts."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from petgan.desktop import widgets, workbench
from petgan.desktop.samples import SampleControls
from petgan.desktop.words import title_of
from petgan.scene.results import Made
from petgan.scene.tables import cell_text, label_in_row, level_in_row

_MOST_VALUES, _MOST_ROWS, _ROW_HEIGHT = 5, 6, 22
_PREVIEW_SIZE = (380, 300)


class ResultView:
    """`plain` puts a sentence of the command line in the form's words."""

    def __init__(self, plain: Callable[[str], str]) -> None:
        self._plain = plain
        self.made: Made | None = None
        self._notes = widgets.text()
        self._names, self._values = widgets.text(), widgets.text()
        self._names.wordWrap = self._values.wordWrap = False
        self._values.styleSheet = "font-weight: bold"
        self._preview = qt.QLabel()
        self._preview.objectName = "preview"
        self._samples = SampleControls()
        self._charts = _Chooser("chart", self._chart_chosen)
        self._tables = _Chooser("table", self._table_chosen)
        self._table = slicer.qMRMLTableView()
        self._table.objectName = "rows"
        self._table.selectionBehavior = qt.QAbstractItemView.SelectRows
        self._table.verticalHeader().defaultSectionSize = _ROW_HEIGHT
        self._table.verticalHeader().hide()
        self._table.connect("selectionChanged()", self._row_chosen)
        self._show = widgets.button(_("Show"), _("Show this result in the views"), self._show_again)
        self._report = widgets.button(_("Report"), _("Open the report in a browser"), self._read)
        self._folder = widgets.button(_("Folder"), _("Open the result's folder"), self._browse)
        content = widgets.column(
            widgets.row(self._names, self._values, None),
            self._notes,
            self._preview,
            self._samples.widget,
            self._charts.widget,
            self._tables.widget,
            self._table,
            widgets.row(self._show, self._report, self._folder),
        )
        self.widget = widgets.section(_("Result"), content, collapsed=False)
        self.widget.hide()

    def show(self, made: Made | None) -> None:
        self.made = made
        self.widget.visible = bool(made)
        self._samples.show(made)
        self._charts.offer(made.charts if made else {})
        self._tables.offer(made.tables if made else {})
        self._table_chosen(self._tables.current())
        if not made:
            return
        plain = [item for item in made.values.items() if isinstance(item[1], str | int | float)]
        values = dict([item for item in plain if len(cell_text(item[1])) < 40][:_MOST_VALUES])
        widgets.say(self._names, "\n".join(f"{title_of(name)}:" for name in values))
        widgets.say(self._values, "\n".join(map(cell_text, values.values())))
        widgets.say(self._notes, "\n".join(f"• {self._plain(note)}" for note in made.notes))
        self._show_preview(self._file("preview", ".png"))
        self._show.visible = bool(made.volumes or made.charts)
        self._report.visible = bool(self._file("report", ".html"))
        self._folder.visible = bool(made.folder and made.folder.is_dir())

    def _file(self, key: str, suffix: str) -> Path | None:
        """Only this kind of file is opened, since a stranger's result may name a program."""
        path = self.made.files.get(key) if self.made else None
        return path if path and path.suffix == suffix and path.is_file() else None

    def _show_preview(self, path: Path | None) -> None:
        self._preview.visible = bool(path)
        if path and not (picture := qt.QPixmap(str(path))).isNull():
            fit = (qt.Qt.KeepAspectRatio, qt.Qt.SmoothTransformation)
            self._preview.setPixmap(picture.scaled(*_PREVIEW_SIZE, *fit))

    def _show_again(self) -> None:
        self._chart_chosen(None)

    def _chart_chosen(self, chart: Any) -> None:
        if self.made:
            workbench().viewer.show(self.made, chart)

    def _table_chosen(self, table: Any) -> None:
        self._table.visible = bool(table)
        self._table.reset()  # Or the last table's row stays chosen.
        self._table.setMRMLTableNode(table)
        rows = min(table.GetNumberOfRows(), _MOST_ROWS) if table else 0
        self._table.setFixedHeight(_ROW_HEIGHT * rows + 2 * _ROW_HEIGHT)

    def _row_chosen(self) -> None:
        table, row = self._table.mrmlTableNode(), self._table.currentIndex().row()
        if self.made and table and (level := level_in_row(table, row)):
            workbench().viewer.show_level(self.made, level, label_in_row(table, row))

    def _read(self) -> None:
        _open(self._file("report", ".html"))

    def _browse(self) -> None:
        _open(self.made.folder if self.made else None)


class _Chooser:
    """A list of a result's tables or charts, with the caption of the chosen one."""

    def __init__(self, name: str, chosen: Callable[[Any], None]) -> None:
        self._nodes: dict[str, Any] = {}
        self._box, self._caption = widgets.combo(), widgets.text()
        self._box.objectName = name
        self._box.connect("currentIndexChanged(int)", lambda _index: self._describe())
        self._box.connect("activated(int)", lambda _index: chosen(self.current()))
        self.widget, rows = widgets.form()
        rows.addRow(_("Chart:") if name == "chart" else _("Table:"), self._box)
        rows.addRow(self._caption)

    def offer(self, nodes: dict[str, Any]) -> None:
        kept = self._box.currentIndex if list(nodes) == list(self._nodes) else 0
        self._box.clear()
        self._nodes = nodes
        self._box.addItems([node.GetName() for node in nodes.values()])
        self._box.currentIndex = kept
        self.widget.visible = bool(nodes)

    def current(self) -> Any:
        index = self._box.currentIndex
        node = list(self._nodes.values())[index] if 0 <= index < len(self._nodes) else None
        return node if node and node.GetScene() else None

    def _describe(self) -> None:
        node = self.current()
        widgets.say(self._caption, (node.GetDescription() or "") if node else "")


def _open(path: Path | None) -> None:
    if path:
        qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(path)))
