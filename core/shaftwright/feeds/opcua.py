"""A controller over OPC UA. asyncua is imported only when it is needed."""

from pathlib import Path
from typing import TYPE_CHECKING

from shaftwright.errors import InputError
from shaftwright.feeds.opcua_settings import OpcUaSettings, OpcUaTag
from shaftwright.feeds.tags import Controller

if TYPE_CHECKING:
    from shaftwright.feeds.opcua_certificates import Certificate

__all__ = ["OpcUaSource", "OpcUaTag", "fetch_server_certificate", "make_client_certificate"]


class OpcUaSource(OpcUaSettings):
    def controller(self, folder: Path) -> Controller:
        _need_asyncua()
        from shaftwright.feeds.opcua_client import OpcUaController

        return OpcUaController(self, folder)


def make_client_certificate(source: OpcUaSource, folder: Path) -> "Certificate":
    """Write the source's `certificate` and `private_key`. A pair that exists is kept."""
    _need_asyncua()
    from shaftwright.feeds.opcua_certificates import make_client

    return make_client(source, folder)


def fetch_server_certificate(source: OpcUaSource) -> "Certificate":
    """The certificate that the server shows. Nothing proves it, so a person must compare it."""
    _need_asyncua()
    from shaftwright.feeds.opcua_client import fetch_certificate

    return fetch_certificate(source)


def _need_asyncua() -> None:
    try:
        import asyncua  # noqa: F401
    except ImportError:
        raise InputError('OPC UA needs asyncua. Install it with: pip install ".[live]"') from None
