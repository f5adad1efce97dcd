"""Six sliders that shift and turn a scan, for an alignment by hand."""

from typing import Any

import ctk
import numpy as np
import slicer
from scipy.spatial.transform import Rotation
from slicer.i18n import tr as _

from petgan.desktop import widgets


class Nudger:
    def __init__(self) -> None:
        self._node: Any = None
        self._source = self._target = np.zeros(3)
        self.widget, form = widgets.form()
        shifts = {"right": _("Right:"), "forward": _("Forward:"), "up": _("Up:")}
        turns = {"pitch": _("Pitch:"), "roll": _("Roll:"), "yaw": _("Yaw:")}
        self._sliders = []
        for name, label in (shifts | turns).items():
            slider = ctk.ctkSliderWidget()
            slider.objectName, slider.decimals = name, 0
            slider.minimum, slider.maximum = -180, 180
            slider.suffix = " mm" if name in shifts else "°"
            slider.connect("valueChanged(double)", self._move)
            form.addRow(label, slider)
            self._sliders.append(slider)

    def take(self, node: Any, source: np.ndarray, target: np.ndarray) -> None:
        """The transform `node` brings the point `source` to `target`, and turns about it."""
        self._node, self._source, self._target = node, source, target
        for slider in self._sliders:
            slider.value = 0
        self._move()

    def _move(self, *_value: float) -> None:
        if self._node is None:
            return
        shift, angles = np.reshape([slider.value for slider in self._sliders], (2, 3))
        matrix = np.eye(4)
        matrix[:3, :3] = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
        matrix[:3, 3] = self._target + shift - matrix[:3, :3] @ self._source
        slicer.util.updateTransformMatrixFromArray(self._node, matrix)
