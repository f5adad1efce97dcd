"""The widgets that edit a task's plain values and nodes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import ctk
import qt
import slicer
from slicer.i18n import tr as _

from petgan.core.card import ModelCard
from petgan.desktop import widgets
from petgan.desktop.words import title_of
from petgan.scene.export import is_node
from petgan.tasks.options import Option

_LARGEST = 2**31 - 1


class Field(ABC):
    """A value is a node or fits in JSON, so that the scene can keep it. None is "left out"."""

    widget: Any
    signal: str

    @abstractmethod
    def value(self) -> Any: ...

    @abstractmethod
    def set(self, value: Any) -> None: ...

    def on_change(self, action: Callable[[], None]) -> None:
        self.widget.connect(self.signal, lambda _value: action())


class NodeField(Field):
    """With no `prompt` for an empty choice, the first node that is loaded selects itself."""

    signal = "currentNodeChanged(vtkMRMLNode*)"

    def __init__(self, is_transform: bool, prompt: str) -> None:
        self.widget = slicer.qMRMLNodeComboBox()
        self.widget.nodeTypes = [f"vtkMRML{'Transform' if is_transform else 'ScalarVolume'}Node"]
        self.widget.showChildNodeTypes = is_transform  # A label map is no scan.
        self.widget.addEnabled = self.widget.removeEnabled = False
        self.widget.noneEnabled = bool(prompt)
        self.widget.noneDisplay = prompt
        self.widget.setMRMLScene(slicer.mrmlScene)

    def value(self) -> Any:
        return self.widget.currentNode()

    def set(self, value: Any) -> None:
        if is_node(value) or self.widget.noneEnabled:
            self.widget.setCurrentNodeID(value.GetID() if is_node(value) else "")


class ChoiceField(Field):
    """`choices` maps each title to its value."""

    signal = "currentIndexChanged(int)"

    def __init__(self, choices: dict[str, Any]) -> None:
        self._values = list(choices.values())
        self.widget = widgets.combo()
        self.widget.addItems(list(choices))

    def value(self) -> Any:
        return self._values[self.widget.currentIndex]

    def set(self, value: Any) -> None:
        self.widget.currentIndex = self._values.index(value) if value in self._values else 0


class FlagField(Field):
    signal = "toggled(bool)"

    def __init__(self) -> None:
        self.widget = qt.QCheckBox()

    def value(self) -> bool:
        return self.widget.checked

    def set(self, value: Any) -> None:
        self.widget.checked = bool(value)


class TicksField(Field):
    """Any of a few choices."""

    def __init__(self, choices: tuple[str, ...]) -> None:
        self._boxes = {choice: qt.QCheckBox(title_of(choice)) for choice in choices}
        self.widget = widgets.column(*self._boxes.values())

    def value(self) -> list[str]:
        return [choice for choice, box in self._boxes.items() if box.checked]

    def set(self, value: Any) -> None:
        for choice, box in self._boxes.items():
            box.checked = choice in (value or ())

    def on_change(self, action: Callable[[], None]) -> None:
        for box in self._boxes.values():
            box.connect("toggled(bool)", lambda _checked: action())


class WholeNumberField(Field):
    """One step below its minimum, an optional number reads "Automatic"."""

    signal = "valueChanged(int)"

    def __init__(self, option: Option) -> None:
        about, self._optional = option.about, option.optional
        self.widget = qt.QSpinBox()
        self.widget.minimum = int(about.minimum or 0) - option.optional
        self.widget.maximum = _LARGEST if about.maximum is None else int(about.maximum)
        self.widget.specialValueText = _("Automatic") if option.optional else ""

    def value(self) -> int | None:
        left_out = self._optional and self.widget.value == self.widget.minimum
        return None if left_out else self.widget.value

    def set(self, value: Any) -> None:
        self.widget.value = self.widget.minimum if value is None else value


class TextField(Field):
    """Words, lists and real numbers, which the task reads as it reads its command line."""

    signal = "textChanged(QString)"

    def __init__(self, option: Option) -> None:
        self._many = option.many
        self.widget = qt.QLineEdit()
        self.widget.placeholderText = "" if option.required else _("Automatic")

    def value(self) -> str | list[str] | None:
        typed = self.widget.text.strip()
        return (typed.replace(", ", " ").split() if self._many else typed) or None

    def set(self, value: Any) -> None:
        items = value if isinstance(value, list | tuple) else [] if value is None else [value]
        self.widget.text = " ".join(map(str, items))


class BurdenField(Field):
    """The amyloid burden, over the range that the chosen model has learnt."""

    signal = "valueChanged(double)"

    def __init__(self) -> None:
        self._default, self._applies = 0.0, False
        self.widget = ctk.ctkSliderWidget()
        self.widget.decimals = 0
        self.widget.singleStep = 5
        self.widget.suffix = " CL"

    def suit(self, card: ModelCard | None) -> None:
        span = card.centiloid_range if card else None
        self.widget.enabled = self._applies = bool(span)
        if card and span:
            self._default = card.default_centiloid or 0.0
            self.widget.minimum, self.widget.maximum = math.ceil(span[0]), math.floor(span[1])
            self.set(None)

    def value(self) -> float | None:
        return self.widget.value if self._applies else None

    def set(self, value: Any) -> None:
        self.widget.value = self._default if value is None else value
