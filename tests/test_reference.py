"""The reference keeps up with the commands, the public names and the formats."""

import importlib
import re
from pathlib import Path

import click
import pytest

import ifalcon
from ifalcon.cli import main

TESTS, PACKAGE = Path(__file__).parent, Path(ifalcon.__file__).parent
PAGE = (TESTS.parent / "docs" / "reference.md").read_text("utf-8")
MODULES = [
    ".".join(path.parent.relative_to(PACKAGE.parent).parts)
    for path in sorted(PACKAGE.rglob("__init__.py"))
    if "__all__" in path.read_text("utf-8")
]


def commands(group, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def test_each_command_has_a_synopsis_with_exactly_its_options():
    synopses = re.findall(r"^### `(.*)`\n\n((?:    .*\n)+)", PAGE, re.MULTILINE)

    assert {name: set(re.findall(r"--[\w-]+", text)) for name, text in synopses} == {
        name: {flag for each in command.params for flag in each.opts if flag.startswith("--")}
        for name, command in commands(main)
    }


@pytest.mark.parametrize("module", MODULES)
def test_each_public_name_stands_under_its_module(module):
    top, others = PAGE.split("### `ifalcon`")[1].split("### Modules")
    row = "".join(line for line in others.splitlines() if line.startswith(f"| `{module}` |"))

    named = set(re.findall(r"`(\w+)[`(]", top + row))

    assert set(importlib.import_module(module).__all__) - named == set()


def test_each_stored_format_stands_with_its_version():
    rows = re.findall(r"^\| \[?(\w+).* \| (\d+) \| ", PAGE.split("## Stored")[1], re.MULTILINE)

    assert {f"{name.lower()}-v{version}" for name, version in rows} == {
        path.stem for path in (TESTS / "samples").iterdir()
    }
