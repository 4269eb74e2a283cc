"""`shaftwright feed`: watch live sources, and look at what a feed has stored."""

import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shaftwright.cli.app import WorkspaceOption
from shaftwright.cli.output import JsonOption, OutOption, printable, show, show_result, warn
from shaftwright.cli.project import ProjectArgument
from shaftwright.errors import InputError
from shaftwright.files.text import listed, quoted

if TYPE_CHECKING:
    from shaftwright.feeds.alarm_list import FeedEvent
    from shaftwright.workspace.feed_store import StoredFeed

app = typer.Typer(no_args_is_help=True, help="Watch a controller, a growing log or a folder.")

FeedArgument = Annotated[Path, typer.Argument(metavar="FEED.toml", help="The feed file.")]
FeedOption = Annotated[
    str | None, typer.Option("--feed", metavar="NAME", help="If the project has several.")
]


@app.command()
def run(
    path: FeedArgument,
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="Store readings and alarms for its pages.")
    ] = None,
    workspace: WorkspaceOption = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a line of JSON for each event.")
    ] = False,
) -> None:
    """Raise and clear alarms as the readings arrive, until it is stopped."""
    from shaftwright.feeds.feed_file import Feed
    from shaftwright.workspace.areas.feeds import watch
    from shaftwright.workspace.store import Workspace

    feed, stop, store = Feed.read(path), threading.Event(), None
    kept = "Nothing is stored without --project."
    if project is not None:
        folder = Workspace(workspace)
        # Beside other projects, an unknown name is more likely a slip than a new vessel.
        store = folder.project(project) if folder.projects() else folder.create_project(project)
        kept = f"Storing in the project {quoted(store.name)} of {folder.root}."

    def tell(event: "FeedEvent") -> None:
        show(as_json, event.to_dict(), event.text, *event.advice_lines)
        sys.stdout.flush()

    def announce() -> None:
        said = f"Watching {' and '.join(feed.sources)}{' (synthetic data)' * feed.is_synthetic}."
        print(printable(f"{said} {kept}"), file=sys.stderr, flush=True)
        if gauges := feed.unread_gauges:
            warn([f"No tag is named {listed(gauges)}, so the loads are found without them."])

    ends = signal.SIGINT, signal.SIGTERM
    before = [signal.signal(number, lambda *_: stop.set()) for number in ends]
    try:
        watch(feed, store, tell, stop, on_start=announce)
    finally:
        for number, handler in zip(ends, before, strict=True):
            signal.signal(number, handler)


@app.command()
def status(
    project: ProjectArgument,
    feed: FeedOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """The present values and open alarms of a project's feed, and whether it runs."""
    stored = _stored(workspace, project, feed)
    show_result(as_json, stored.status(), *["Synthetic data."] * stored.item.synthetic)


@app.command()
def export(
    project: ProjectArgument,
    out: OutOption,
    alarms: Annotated[bool, typer.Option("--alarms", help="The alarm log instead.")] = False,
    feed: FeedOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a feed's stored readings as CSV."""
    from shaftwright.feeds.status import alarm_table
    from shaftwright.files.export import write_table, write_table_chunks

    stored = _stored(workspace, project, feed)
    if alarms:
        write_table(alarm_table(stored.alarm_log()[::-1]), out)
    elif out.suffix.lower() == ".xlsx":
        raise InputError("The readings may not fit on a sheet. Write them to a .csv file.")
    else:
        write_table_chunks(stored.reading_tables(), out)
    show(as_json, {"table": out}, f"Wrote {out}.")


@app.command()
def certificate(
    path: FeedArgument,
    trust: Annotated[
        str | None,
        typer.Option(metavar="FINGERPRINT", help="Save the server's certificate if it has this."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Make an OPC UA source's own certificate, and show or trust the server's."""
    from shaftwright.feeds import opcua
    from shaftwright.feeds.feed_file import read_settings

    source, folder = read_settings(path).source, path.resolve().parent
    if not isinstance(source, opcua.OpcUaSource):
        raise InputError(f"{path.name}: only an OPC UA source has certificates.")
    own = opcua.make_client_certificate(source, folder)
    try:
        server = opcua.fetch_server_certificate(source)
    except ConnectionError as error:
        raise InputError(str(error)) from None
    said = "Compare that with what the controller shows. Then repeat this with --trust and it."
    if trust is not None:
        typed = "".join(filter(str.isalnum, trust.upper()))
        if typed not in (at.replace(":", "") for at in (server.fingerprint, server.thumbprint)):
            raise InputError("The server's certificate has another fingerprint. It was not saved.")
        server.save(folder / str(source.server_certificate))
        said = f"Saved as {source.server_certificate}."
    keys, both = ("subject", "fingerprint", "thumbprint"), {"client": own, "server": server}
    show(
        as_json,
        {side: {key: getattr(at, key) for key in keys} for side, at in both.items()},
        f"Have the controller trust {source.certificate}.\n  SHA-256 {own.fingerprint}",
        f"The server is {quoted(server.subject)}.",
        f"  SHA-256 {server.fingerprint}\n  SHA-1   {server.thumbprint}\n{said}",
    )


def _stored(workspace: Path | None, project: str, name: str | None) -> "StoredFeed":
    from shaftwright.workspace.feed_store import FEEDS, StoredFeed
    from shaftwright.workspace.store import Workspace

    found = Workspace(workspace).project(project)
    items = FEEDS.items(found)
    if len(chosen := [at for at in items if name in (None, at.name)]) != 1:
        if not items:
            raise InputError(f"{quoted(found.name)} has no feed. Run one with --project.")
        raise InputError(f"Choose one of the feeds {listed([at.name for at in items])}.", "--feed")
    return StoredFeed(found, chosen[0])
