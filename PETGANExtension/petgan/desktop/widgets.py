"""The few arrangements of Qt widgets that every panel uses."""

from collections.abc import Callable
from typing import Any

import ctk
import qt


def column(*parts: Any) -> Any:
    return _box(qt.QVBoxLayout, parts)


def row(*parts: Any) -> Any:
    return _box(qt.QHBoxLayout, parts)


def form() -> tuple[Any, Any]:
    """A widget and its layout of labelled rows."""
    widget = qt.QWidget()
    layout = qt.QFormLayout(widget)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(qt.QFormLayout.AllNonFixedFieldsGrow)
    return widget, layout


def text(words: str = "") -> Any:
    """Plain text, since names, paths and notes come from users and their files."""
    label = qt.QLabel()
    label.textFormat = qt.Qt.PlainText
    label.wordWrap = True
    label.textInteractionFlags = qt.Qt.TextSelectableByMouse
    # One long path must not widen Slicer's module panel.
    label.minimumWidth = 1
    label.text = words
    if not words:
        label.hide()
    return label


def say(label: Any, words: str) -> None:
    """An empty label takes no room."""
    label.text = words
    label.visible = bool(words)


def button(title: str, tip: str, action: Callable[[], Any]) -> Any:
    widget = qt.QPushButton(title)
    widget.toolTip = tip
    widget.connect("clicked()", action)
    return widget


def combo() -> Any:
    box = qt.QComboBox()
    box.sizeAdjustPolicy = qt.QComboBox.AdjustToMinimumContentsLengthWithIcon
    return box


def section(title: str, content: Any, collapsed: bool) -> Any:
    widget = ctk.ctkCollapsibleButton()
    widget.text = title
    qt.QVBoxLayout(widget).addWidget(content)
    widget.collapsed = collapsed
    return widget


def _box(layout_class: Any, parts: tuple[Any, ...]) -> Any:
    """None among the parts takes up the spare room."""
    widget = qt.QWidget()
    layout = layout_class(widget)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        else:
            layout.addWidget(part)
    return widget
