"""Results in the application's own scene and views."""

from pathlib import Path
from typing import Any

import slicer

from petgan.core.cohort import AMYLOID_LABELS
from petgan.core.result import Result
from petgan.scene.charts import level_at_point
from petgan.scene.results import Made, gather, load_result
from petgan.scene.template import template_mri
from petgan.scene.views import Views


class Viewer:
    """While the views are `on_loan` to a review or a reading, results arrive without showing."""

    def __init__(self) -> None:
        self.views = Views(slicer.mrmlScene, slicer.app.applicationLogic())
        self._layouts = slicer.app.layoutManager()  # None when Slicer runs without a window.
        self.on_loan = False
        self._is_linked, self._label = False, ""
        if self._layouts:
            self._layouts.connect("layoutChanged(int)", self._link_plot)
            self._link_plot()

    def add(
        self, result: Result, folder: Path, over: Any = None, replacing: Made | None = None
    ) -> Made:
        made = load_result(slicer.mrmlScene, result, folder, over)
        is_final = bool(result.provenance)
        if replacing and replacing.charts and not is_final:
            # A live chart never takes the views back from a user who has moved on.
            for key, chart in replacing.charts.items():
                if chart is self.views.chart() and key in made.charts:
                    self.views.show_chart(made.charts[key])
        else:
            self.show(made)
        if replacing:
            replacing.remove()
        if is_final:
            gather(made, f"PETGAN {folder.name}")
        return made

    def show(self, made: Made, chart: Any = None, label: str = "") -> None:
        if self._layouts and not self.on_loan:
            self.views.show(made, chart, label)

    def show_level(self, made: Made, level: int, label: str = "") -> None:
        """With no `label` the class in view stays. A result with no scan uses the atlas."""
        self._label = label = label if label.lower().startswith(AMYLOID_LABELS) else self._label
        if not made.volumes and not made.anatomy:
            made.lay_over(template_mri(slicer.mrmlScene))
        chart = self.views.chart()
        self.show(made, chart if chart in made.charts.values() else None, label)
        self.views.show_level(level)

    def _link_plot(self, _layout: int = 0) -> None:
        """The plot view exists from the first layout that shows it until Slicer closes."""
        for plot in map(self._layouts.plotWidget, range(self._layouts.plotViewCount)):
            if not self._is_linked and plot and plot.mrmlPlotViewNode() is self.views.plot_view():
                self._is_linked = plot.plotView().connect(
                    "dataSelected(vtkStringArray*,vtkCollection*)", self._points_chosen
                )

    def _points_chosen(self, series_ids: Any, selections: Any) -> None:
        if not series_ids.GetNumberOfValues():
            return
        series = slicer.mrmlScene.GetNodeByID(series_ids.GetValue(0))
        level = level_at_point(series, selections.GetItemAsObject(0).GetValue(0))
        made = Made.holding(self.views.chart())
        if level and made:
            self.show_level(made, level, series.GetName() or "")
