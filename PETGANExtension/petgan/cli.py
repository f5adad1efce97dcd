"""The command line, built from the tasks' fields."""

import argparse
import inspect
import os
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from petgan.core.errors import Cancelled, PetganError
from petgan.core.progress import Clock, Listener, Progress
from petgan.core.result import Result
from petgan.core.version import VERSION
from petgan.tasks import TASKS, Task
from petgan.tasks.options import Option

_GROUPS = {
    "train": "Train a generator or a classifier",
    "turing": "Deal or score a visual Turing test",
    "study": "Find out whether synthetic scans help a classifier",
}
_MOST_LISTED_IMAGES = 5
_METAVARS = {"scan": "SCAN", "table": "CSV", "scan-or-table": "SCAN|CSV", "transform": "FILE"}


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        given = vars(_parser().parse_args(arguments))
        given.pop("action")(**given)
    except PetganError as error:
        print(f"petgan: {error}", file=sys.stderr)
        return 2
    except (Cancelled, KeyboardInterrupt):
        print("petgan: Stopped. Run the same command again to carry on.", file=sys.stderr)
        return 130
    return 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise PetganError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="petgan", description="Prepare, synthesize and evaluate amyloid PET.")
    parser.add_argument("--version", action="version", version=f"petgan {VERSION}")
    commands = {"": parser.add_subparsers(metavar="COMMAND", required=True)}
    for verb, task in TASKS.items():
        group, _, name = verb.rpartition(" ")
        if group not in commands:
            group_parser = commands[""].add_parser(group, help=_GROUPS[group])
            commands[group] = group_parser.add_subparsers(metavar="KIND", required=True)
        description = inspect.getdoc(task) or ""
        summary = description.splitlines()[0].rstrip(".")
        command = commands[group].add_parser(name, help=summary, description=description)
        command.set_defaults(action=_run_task, task_class=task)
        advanced = command.add_argument_group("advanced")
        for option in task.options():
            _add_option(advanced if option.about.advanced else command, option)
    doctor = commands[""].add_parser("doctor", help="Report versions and devices")
    doctor.set_defaults(action=_doctor)
    job = commands[""].add_parser("run")  # Without help, so it is not listed: only jobs call it.
    job.add_argument("folder", type=Path)
    job.set_defaults(action=_run_job)
    return parser


def _add_option(parser: Any, option: Option) -> None:
    about = option.about
    shown_default = option.default not in (None, "", ()) and option.type is not bool
    text = f"{about.help} (default: {option.default})" if shown_default else about.help
    details: dict[str, Any] = {"help": text.replace("%", "%%"), "default": argparse.SUPPRESS}
    if option.type is bool:
        details["action"] = argparse.BooleanOptionalAction if option.default else "store_true"
    elif option.choices:
        details["metavar"] = "|".join(map(str, option.choices))
    elif about.kind != "value":
        details["metavar"] = _METAVARS.get(about.kind, about.kind.upper())
    elif option.type in (int, float):
        details["metavar"] = "N"
    if option.many:
        details["nargs"] = "+"
    if about.positional:
        parser.add_argument(option.name, **details)
    else:
        parser.add_argument(option.flag, required=option.required, **details)


def _run_task(task_class: type[Task], **settings: Any) -> None:
    task = task_class(**settings)
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        return _run_with_progress(task)
    from petgan.learn import team

    if os.environ["RANK"] != "0":
        return team.follow()
    with team.leading():
        _run_with_progress(task)


def _run_with_progress(task: Task) -> None:
    bar = _ProgressBar()
    # A scheduler's SIGTERM stops the work as Cancel does: between steps, with a checkpoint.
    previous = signal.signal(signal.SIGTERM, lambda *_: bar.cancel())
    try:
        result = task.run(Progress(bar))
    finally:
        signal.signal(signal.SIGTERM, previous)
        bar.close()
    _print_result(result)


def _run_job(folder: Path) -> None:
    from petgan.jobs import run_job

    run_job(folder)


def _doctor() -> None:
    from petgan.workflows.doctor import examine

    for name, finding in examine().items():
        print(f"{name:<18}{finding}")


def _print_result(result: Result) -> None:
    for name, value in result.values.items():
        if isinstance(value, str | int | float):
            print(f"{name}: {value:.4g}" if isinstance(value, float) else f"{name}: {value}")
    is_series = len(result.images) > _MOST_LISTED_IMAGES
    unlisted = {image.file for image in result.images} if is_series else set()
    for name, path in result.files.items():
        if name not in unlisted:
            print(f"{name}: {os.path.relpath(path) if path.is_relative_to(Path.cwd()) else path}")
    for note in result.notes:
        print(note)


class _ProgressBar(Listener):
    """A bar on a terminal. In a log, a line every half minute on standard output."""

    def __init__(self) -> None:
        from tqdm import tqdm

        layout = "{percentage:3.0f}% |{bar:20}| {desc}"
        self._bar = tqdm(total=1.0, bar_format=layout, leave=False, disable=None, miniters=0)
        self._clock = Clock()
        self._logged_at = time.monotonic()
        self._cancelled = False

    def advanced(self, fraction: float, message: str) -> None:
        if self._cancelled:
            raise Cancelled
        now = time.monotonic()
        if (left := self._clock.seconds_left(fraction, now)) is not None:
            message += f", {self._bar.format_interval(left)} left"
        if not self._bar.disable:
            self._bar.set_description_str(message, refresh=False)
            self._bar.update(min(fraction, 1.0) - self._bar.n)
        elif now - self._logged_at > 30:
            self._logged_at = now
            print(f"{fraction:.0%} {message}", flush=True)

    def cancel(self) -> None:
        self._cancelled = True

    def close(self) -> None:
        self._bar.close()
