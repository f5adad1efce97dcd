"""One task in a panel: its form, its button, its progress and its result."""

from collections.abc import Callable
from typing import Any

from slicer.i18n import tr as _

from petgan.core.errors import PetganError
from petgan.core.result import Result
from petgan.desktop import widgets, workbench
from petgan.desktop.form import Form, Layout
from petgan.desktop.progress import ProgressRow
from petgan.desktop.results import ResultView
from petgan.desktop.running import Running
from petgan.scene.results import Made
from petgan.scene.state import State
from petgan.tasks import Task

Then = Callable[[Running, Result], None]


class TaskPage:
    """`key` names the page in the scene, so it never changes."""

    def __init__(
        self,
        state: State,
        key: str,
        task_class: type[Task],
        intro: str,
        action: str,
        layout: Layout | None = None,
    ) -> None:
        self._state, self._key, self._task_class = state, key, task_class
        self.verb = task_class.verb
        self.running: Running | None = None
        self._remembered = ""
        self.on_success: list[Then] = []
        self.form = Form(task_class, layout or Layout(), state, key)
        self.button = widgets.button(action, _("Start. Slicer stays free meanwhile."), self.start)
        self.button.minimumHeight = 30
        self.progress = ProgressRow()
        self.result = ResultView(self.form.plain)
        self.widget = widgets.column(
            widgets.text(intro),
            self.form.widget,
            self.button,
            self.progress.widget,
            self.result.widget,
        )
        self.widget.objectName = key

    @property
    def busy(self) -> bool:
        return self.running is not None and not self.running.done

    def fill(self, **values: Any) -> None:
        for name, value in values.items():
            self.form.fields[name].set(value)

    def hand_over(self, file: str, **pages: list["TaskPage"]) -> None:
        """Put a file of each result in other pages' fields, named by keyword."""

        def fill_in(_running: Running, result: Result) -> None:
            for name, takers in pages.items():
                for page in takers:
                    page.fill(**{name: result.files[file]})

        self.on_success.append(fill_in)

    def next_step(self) -> Then | None:
        """What to do with the result of the run that is about to start."""

        def take_steps(running: Running, result: Result) -> None:
            for step in self.on_success:
                step(running, result)

        return take_steps

    def start(self) -> None:
        try:
            settings = self.form.settings()
        except PetganError as error:
            self.progress.say(str(error), is_error=True)
            return
        self.form.save()
        self.show(None)
        running = self.launch(self._task_class, self.next_step(), **settings)
        if running:
            self.fill(overwrite=False)  # Or the next click would restart what it should resume.
        if running and running.task.resumable and "out" not in settings:
            # While work is unfinished the form names its folder, so the next click carries on.
            self._remembered = str(running.folder)
            self.fill(out=running.folder)

    def launch(self, task_class: type[Task], then: Then | None, **settings: Any) -> Running | None:
        """Run any task under this page's progress bar."""
        self.button.enabled = False  # Installing the dependencies processes events.
        try:
            self.running = running = workbench().start(task_class, **settings)
        except PetganError as error:
            self.progress.say(self.form.plain(str(error)), is_error=True)
            return None
        finally:
            self.button.enabled = not self.busy
        self.progress.follow(running)
        running.watch(lambda _running: self._update(running, then))
        return running

    def show(self, made: Made | None) -> None:
        self._state.set(f"{self._key}.result", made.record if made else None)
        self.result.show(made)

    def restore(self) -> None:
        self.form.restore()
        record = self._state.get(f"{self._key}.result")
        self.result.show(Made(record) if record else None)
        if not self.busy:
            self.progress.say("")

    def close(self) -> None:
        self.result.show(None)

    def _forget_folder(self, running: Running) -> None:
        unfinished = running.status.state != "finished" and running.folder.exists()
        is_mine = self.form.fields["out"].value() == str(running.folder) == self._remembered
        if running.done and is_mine and not unfinished:
            self.fill(out=None)

    def _update(self, running: Running, then: Then | None) -> None:
        if running.made and running.made != self.result.made:
            self.show(running.made)
        self.button.enabled = running.done
        self._forget_folder(running)
        if running.status.state == "failed":
            self.progress.say(self.form.plain(running.status.message), is_error=True)
        if then and running.result and not running.scene_closed:
            then(running, running.result)
