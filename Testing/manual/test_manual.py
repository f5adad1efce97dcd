"""The manual's `bash` blocks run as written, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from petgan.cli import _parser, main

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[name].read_text("utf-8"), re.M | re.S)


def commands(name, language):
    lines = "".join(blocks(name, language)).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("petgan ")]


@pytest.mark.parametrize("name", [name for name in PAGES if commands(name, "bash")])
def test_a_pages_commands_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for command in commands(name, "bash"):
        assert main(command) == 0, command


@pytest.mark.parametrize("name", [name for name in PAGES if commands(name, "text")])
def test_commands_for_the_users_own_files_parse(name):
    for command in commands(name, "text"):
        assert _parser().parse_args(command).action


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for block in blocks("command-line.md", "python"):
        exec(block, {})
    assert len(list(tmp_path.glob("*/result.json"))) == 2


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for file, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[name].read_text("utf-8")
    ):
        target = PAGES[name].parent / (file or name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], anchor
