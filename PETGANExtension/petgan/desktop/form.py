"""A task's options as a form, kept in the scene."""

import html
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _
from slicer.i18n import translate

from petgan.core.card import ModelKind
from petgan.core.errors import PetganError
from petgan.core.tracers import TRACERS
from petgan.desktop import fields, paths, widgets
from petgan.desktop.words import title_of
from petgan.scene.state import State
from petgan.tasks import Task
from petgan.tasks.options import Option

# Out of sight under Advanced, another person's scene could replace results or send scans away.
_NOT_FROM_A_SCENE = ("overwrite", "cluster")


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How one page uses a task's options, by name."""

    without: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()  # Optional for the task, but not on this page.
    on_disk: tuple[str, ...] = ()  # Chosen as files, where a node would do too.
    models: tuple[ModelKind, ...] = ()
    labels: dict[str, str] | None = None


class Form:
    def __init__(self, task_class: type[Task], layout: Layout, state: State, key: str) -> None:
        self._layout, self._state, self._key = layout, state, key
        self._options = {o.name: o for o in task_class.options() if o.name not in layout.without}
        self._labels: dict[str, str] = {}
        self._defaults: dict[str, Any] = {}
        self.fields: dict[str, Any] = {}
        (main, main_rows), (advanced, advanced_rows) = widgets.form(), widgets.form()
        self._rows: dict[bool, tuple[Any, list[str]]] = {
            False: (main_rows, []),
            True: (advanced_rows, []),
        }
        self.widget = widgets.column(main, widgets.section(_("Advanced"), advanced, collapsed=True))
        for option in self._options.values():
            label = translate("petgan.tasks", option.about.label or title_of(option.name))
            label = (layout.labels or {}).get(option.name, label)
            tip = translate("petgan.tasks", option.about.help)
            self.add(option.name, label, tip, self._field_for(option), option.about.advanced)
            self._defaults[option.name] = option.default
            self.fields[option.name].set(option.default)
        if isinstance(burden := self.fields.get("centiloid"), fields.BurdenField):
            model = self.fields["model"]
            model.on_change(lambda: burden.suit(model.card))
            burden.suit(model.card)

    def add(
        self, name: str, label: str, tip: str, field: Any, advanced: bool = False, after: str = ""
    ) -> None:
        """Add a row. A field that is no option of the task is kept in the scene all the same."""
        field.widget.objectName = name
        field.widget.toolTip = f"<p>{html.escape(tip.replace('`', ''))}.</p>"  # Rich text wraps.
        self.fields[name], self._labels[name] = field, label
        field.on_change(self.save)
        self._insert(name, f"{label}:", field.widget, advanced, after)

    def add_widget(self, widget: Any, after: str) -> None:
        self._insert("", "", widget, self._options[after].about.advanced, after)

    def settings(self) -> dict[str, Any]:
        """What the task is given. A field left empty takes the task's default."""
        values = {name: self.fields[name].value() for name in self._options}
        for name, option in self._options.items():
            if values[name] is None and self._is_needed(option):
                raise PetganError(_("Choose “{field}” first.").format(field=self._labels[name]))
        return {name: value for name, value in values.items() if value is not None}

    def plain(self, message: str) -> str:
        """A task's message, with this form's labels in the place of the command line's flags."""
        message = message.replace("add --overwrite", _("tick “Overwrite” under Advanced"))
        for option in sorted(self._options.values(), key=lambda option: -len(option.flag)):
            message = message.replace(option.flag, f"“{self._labels[option.name]}”")
        return message

    def save(self) -> None:
        for name, field in self._kept():
            self._state.set(f"{self._key}.{name}", field.value())

    def restore(self) -> None:
        for name, field in self._kept():
            field.set(self._state.get(f"{self._key}.{name}", self._defaults.get(name)))

    def _kept(self) -> list[tuple[str, Any]]:
        return [item for item in self.fields.items() if item[0] not in _NOT_FROM_A_SCENE]

    def _insert(self, name: str, label: str, widget: Any, advanced: bool, after: str) -> None:
        rows, names = self._rows[advanced]
        place = names.index(after) + 1 if after else len(names)
        names.insert(place, name)
        rows.insertRow(place, label, widget)

    def _is_needed(self, option: Option) -> bool:
        is_model = option.about.kind == "model" and not option.optional
        return option.required or is_model or option.name in self._layout.needs

    def _field_for(self, option: Option) -> fields.Field:
        kind = option.about.kind
        if kind == "model":
            return paths.ModelField(self._layout.models, option.optional)
        if option.type is Path:
            return self._path_field(option)
        if option.name == "centiloid":
            return fields.BurdenField()
        if option.name == "tracer":
            unknown = {} if option.default else {_("Not stated"): None}
            return fields.ChoiceField(unknown | {title_of(name): name for name in TRACERS})
        if option.many:
            return fields.TicksField(option.choices) if option.choices else fields.TextField(option)
        if option.choices:
            automatic = {_("Automatic"): None} if option.optional else {}
            titles = {title_of(str(choice)): choice for choice in option.choices}
            return fields.ChoiceField(automatic | titles)
        if option.type is bool:
            return fields.FlagField()
        return fields.WholeNumberField(option) if option.type is int else fields.TextField(option)

    def _path_field(self, option: Option) -> fields.Field:
        kind, needed = option.about.kind, self._is_needed(option)
        if option.many:
            return paths.FilesField()
        if (
            kind in ("scan", "scan-or-table", "transform")
            and option.name not in self._layout.on_disk
        ):
            is_first = not any(isinstance(one, fields.NodeField) for one in self.fields.values())
            prompt = _("None") if not needed else "" if is_first else _("Select a volume")
            return fields.NodeField(kind == "transform", prompt)
        if kind == "scan" and needed:
            return paths.ScanPathField()
        if option.name == "out":
            return paths.PathField(is_folder=True, prompt=_("A new one, in Slicer's scene folder"))
        hint = _("A cohort table") if kind.endswith("table") else ""
        return paths.PathField(kind == "folder", prompt=hint if needed else _("Optional"))
