"""The `shaftwright` command. It imports only the group of commands that is called."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from shaftwright import __version__
from shaftwright.cli.output import printable, warnings_shown
from shaftwright.errors import InputError
from shaftwright.files.overwrite import inputs_protected, refuse_same_file
from shaftwright.files.text import ENCODING_VARIABLE, code_page
from shaftwright.learning.parallel import CLUSTER_VARIABLE

# Each is a module of this package, with a Typer named `app`.
COMMANDS = (
    *("app", "shaft", "measure", "align", "loads", "raft"),
    *("signal", "forecast", "trend", "diagnose", "feed", "project"),
)


class _LazyGroup(TyperGroup):
    def __init__(self, **options: Any) -> None:
        # Typer needs only the names to list the commands, and to suggest one for a misspelling.
        options["commands"] = [TyperGroup(name=name) for name in COMMANDS]
        super().__init__(**options)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        app = import_module(f"shaftwright.cli.{cmd_name}").app
        if cmd_name == "app":  # The server runs for days, and writes only to its workspace.
            return typer.main.get_command(app)
        group = typer.main.get_group(app)
        group.name = cmd_name
        for each in group.commands.values():
            each.callback = each.callback and _guarded(each.callback)
        return group


def _guarded(run: Callable[..., object]) -> Callable[..., object]:
    """`run`, unable to write over its inputs. `--out` is checked before any work is done."""

    def guarded(**arguments: object) -> object:
        paths = {name: value for name, value in arguments.items() if isinstance(value, Path)}
        if out := paths.pop("out", None):
            refuse_same_file(out, paths.values())
        with inputs_protected(), warnings_shown():
            return run(**arguments)

    return guarded


command = typer.Typer(
    cls=_LazyGroup, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"Shaftwright {__version__}")
        raise typer.Exit


@command.callback()
def _options(
    cluster: Annotated[
        str | None,
        typer.Option(
            envvar=CLUSTER_VARIABLE,
            metavar="ADDRESS",
            help="A Dask scheduler that runs searches, repeats, studies and batch diagnosis.",
        ),
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(
            envvar=ENCODING_VARIABLE,
            metavar="NAME",
            help="The code page, such as gbk, of files that are not Unicode. By default this "
            "computer's, or else cp1252.",
        ),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """A workbench for a ship's propulsion shafting."""
    # The app's worker processes inherit these from the environment.
    if cluster:
        os.environ[CLUSTER_VARIABLE] = cluster
    if encoding:
        os.environ[ENCODING_VARIABLE] = code_page(encoding)


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        # Imports make many objects and no garbage. Searching them takes a tenth of a small command.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        # Windows gives a pipe or a file its code page, which lacks most symbols and many names.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    try:
        command(arguments, prog_name="shaftwright")
    except InputError as error:
        _refuse(error.with_option)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _refuse(f"{place}{error.strerror or error}. Check the path, its rights and the disk.")


def _refuse(message: str) -> None:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(2)
