"""`shaftwright app`: start the workbench."""

import os
import secrets
import socket
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from shaftwright.errors import InputError
from shaftwright.resources import APP_ROOT

WorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        metavar="DIR",
        envvar="SHAFTWRIGHT_WORKSPACE",
        help="The folder of your projects. By default, in your user data folder.",
    ),
]

_USUAL_PORTS = range(8501, 8521)

app = typer.Typer(add_completion=False)


@app.command("app")
def start(
    workspace: WorkspaceOption = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default the first free from 8501.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no browser.")] = False,
    share: Annotated[
        bool, typer.Option("--share", help="Serve the network, behind a token.")
    ] = False,
    tls_cert: Annotated[Path | None, typer.Option(help="A PEM certificate, for HTTPS.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="The certificate's PEM key.")] = None,
) -> None:
    """Start the workbench and open it in a browser."""
    from shaftwright.workspace.store import Workspace
    from shaftwright.workspace.vessel import projects_or_example

    address = "0.0.0.0" if share else "127.0.0.1"
    port = _free_port(address, range(port, port + 1) if port else _USUAL_PORTS)
    tls = _tls_options(tls_cert, tls_key)
    opened = Workspace(workspace)
    projects_or_example(opened)
    os.environ["SHAFTWRIGHT_WORKSPACE"] = str(opened.root)

    chosen = os.environ.get("SHAFTWRIGHT_TOKEN", "").strip()
    token = (chosen or secrets.token_urlsafe(24)) if share else None
    scheme, query = "https" if tls else "http", f"?token={quote(token, safe='')}" if token else ""
    link = f"{scheme}://localhost:{port}/{query}"
    # A token that the user chose stays out of logs.
    shown = "?token=<SHAFTWRIGHT_TOKEN>" if share and chosen else query
    host = socket.gethostname() if share else "localhost"
    print(f"Shaftwright is at {scheme}://{host}:{port}/{shown}")
    print(f"Projects are stored in {opened.root}. Ctrl+C stops the app.", flush=True)
    if not no_browser:
        threading.Thread(target=_open_when_ready, args=(link, port), daemon=True).start()

    # Streamlit finds its configuration beside the script that it believes was launched.
    sys.argv = [str(APP_ROOT / "app.py")]
    sys.path.insert(0, str(APP_ROOT))
    server = import_module("app").build(token)
    server.run(config={"server.address": address, "server.port": port, **tls})


def _free_port(address: str, ports: range) -> int:
    for port in ports:
        with suppress(OSError), socket.create_server((address, port)):
            return port
    raise InputError(f"Port {ports[0]} is in use or not allowed. Choose another with --port.")


def _tls_options(certificate: Path | None, key: Path | None) -> dict[str, str]:
    import ssl

    if certificate is None and key is None:
        return {}
    if certificate is None or key is None:
        raise InputError("HTTPS needs both --tls-cert and --tls-key. Give both, or neither.")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise InputError(
            f"{certificate}, {key}: {error}. Give a PEM certificate and its unencrypted key."
        ) from None
    return {"server.sslCertFile": str(certificate), "server.sslKeyFile": str(key)}


def _open_when_ready(link: str, port: int) -> None:
    import webbrowser

    for _ in range(600):
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
            webbrowser.open(link)
            return
        time.sleep(0.1)
