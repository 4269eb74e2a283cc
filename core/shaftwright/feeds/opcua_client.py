"""The connection to an OPC UA server: its thread, its security and its failures."""

import asyncio
import logging
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from asyncua import Client, ua
from asyncua.crypto import security_policies as policies
from asyncua.crypto.uacrypto import x509_from_der

from shaftwright.errors import InputError
from shaftwright.feeds.opcua_certificates import (
    Certificate,
    Identity,
    load_certificate,
    load_client,
)
from shaftwright.feeds.opcua_nodes import Nodes, NotRunning, status_name
from shaftwright.feeds.opcua_settings import ADD_CERTIFICATES, COMMAND, OpcUaSettings
from shaftwright.feeds.tags import Poll
from shaftwright.files.text import listed, quoted

T = TypeVar("T")

# Weakest first. Basic128Rsa15 and Basic256 rest on SHA-1, and the standard has withdrawn them.
_POLICIES: dict[str | None, Any] = {
    policy.URI: policy
    for policy in (
        policies.SecurityPolicyBasic256Sha256,
        policies.SecurityPolicyAes128Sha256RsaOaep,
        policies.SecurityPolicyAes256Sha256RsaPss,
    )
}
_MODE = ua.MessageSecurityMode
_REFUSED_LOGIN = ("BadUserAccessDenied", "BadIdentity", "BadUserSignature", "BadPassword")
_REFUSED_CERTIFICATE = ("BadCertificate", "BadSecurity", "BadApplicationSignature")
_GOODBYE_S = 0.5

# Each failure reaches the user as an error of ours, and asyncua's debug lines hold the login.
logging.getLogger("asyncua").setLevel(logging.CRITICAL + 1)


class _Client(Client):
    async def activate_session(self, *args: Any, **kwargs: Any) -> ua.ActivateSessionResult:
        # asyncua would only warn. This is the login policy that the server has just signed.
        if (
            kwargs.get("password")
            and self.security_policy.Mode != _MODE.SignAndEncrypt
            and self.server_policy(ua.UserTokenType.UserName).SecurityPolicyUri not in _POLICIES
        ):
            raise InputError(
                "The server would take the password without proper encryption, so it was not "
                "sent. Turn on SignAndEncrypt in the server's settings."
            )
        return await super().activate_session(*args, **kwargs)


class _Link:
    """One attempt's thread and sockets. The thread keeps the session alive between polls."""

    def __init__(self, source: OpcUaSettings) -> None:
        self._source = source
        self._clients: list[Client] = []
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(lambda loop, context: None)
        self._closing: Future[bool] = Future()
        self._thread = threading.Thread(target=self._serve, name="opcua", daemon=True)
        self._thread.start()

    def client(self) -> Client:
        # asyncua's keep-alive has one figure for both its interval and its timeout.
        keep_alive_s = min(max(self._source.timeout_s, 5), 15)
        client = _Client(self._source.opcua, self._source.timeout_s, keep_alive_s)
        client.name = client.description = "Shaftwright"
        client.application_uri = client.product_uri = "urn:shaftwright"
        # A controller has few sessions, so one that a broken network left behind must lapse soon.
        client.session_timeout = 30_000
        self._clients.append(client)
        return client

    def run(self, work: Coroutine[Any, Any, T], within_s: float, opening: bool = False) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result(within_s)
        except Exception as error:
            future.cancel()
            failure = _explain(error, self._source, opening)
            stalled = isinstance(error, TimeoutError)
        self.close(politely=not stalled)
        # Raised here, it carries neither asyncua's text nor its frames, which hold the login.
        raise failure

    def close(self, politely: bool = True) -> None:
        if not self._closing.done():
            self._closing.set_result(politely)
            self._thread.join(_GOODBYE_S + 1)

    def _serve(self) -> None:
        try:
            self._loop.run_until_complete(self._hold())
        finally:
            self._loop.close()

    async def _hold(self) -> None:
        politely = await asyncio.wrap_future(self._closing)
        protocols = [client.uaclient.protocol for client in self._clients]
        if politely and self._clients:
            await asyncio.wait(
                [asyncio.create_task(self._clients[-1].disconnect())], timeout=_GOODBYE_S
            )
        # asyncua leaves the socket open once its keep-alive has failed.
        for protocol in protocols:
            if protocol and protocol.transport:
                protocol.transport.abort()
        while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=0.05)
        await asyncio.sleep(0)  # in which the sockets close


class OpcUaController:
    def __init__(self, source: OpcUaSettings, folder: Path) -> None:
        self._source, self._folder = source, folder
        self._link: _Link | None = None
        self._nodes: Nodes | None = None

    def connect(self) -> None:
        self.close()
        source, trust = self._source, None
        if source.user_env:
            source.secret("user_env")
            source.secret("password_env")
        if source.certificate:
            trust = (
                load_client(source, self._folder),
                load_certificate(source, self._folder, "server_certificate"),
            )
        link = self._link = _Link(source)
        # Each of the dozen requests has `timeout_s`, and the first to miss it ends the attempt.
        self._nodes = link.run(self._open(link, trust), 10 * source.timeout_s, opening=True)

    def read(self) -> Poll:
        nodes, self._nodes = self._nodes, None
        if self._link is None or nodes is None:
            raise ConnectionError(f"The server at {self._source.opcua} is not connected.")
        poll = self._link.run(nodes.poll(), self._source.timeout_s)
        self._nodes = nodes
        return poll

    def close(self) -> None:
        link, self._link, self._nodes = self._link, None, None
        if link:
            link.close()

    async def _open(self, link: _Link, trust: tuple[Identity, Certificate] | None) -> Nodes:
        source = self._source
        endpoint = _choose(await link.client().connect_and_get_server_endpoints(), source)
        client = link.client()
        if trust:
            identity, pinned = trust
            if (shown := _certificate(endpoint)) != pinned:
                raise InputError(
                    f"The server at {source.opcua} shows another certificate than "
                    f"{quoted(source.server_certificate)}, with the SHA-256 fingerprint "
                    f"{shown.fingerprint}. No login was sent. If the controller's certificate "
                    f"has been renewed, run {COMMAND}."
                )
            client.application_uri = identity.certificate.application_uri or ""
            client.security_policy = _POLICIES[endpoint.SecurityPolicyUri](
                pinned.parsed, identity.certificate.parsed, identity.key, endpoint.SecurityMode
            )
            client.uaclient.set_security(client.security_policy)
        if source.user_env:
            client.set_user(source.secret("user_env"))
            client.set_password(source.secret("password_env"))
        await client.connect()
        nodes = Nodes(client, source.tag)
        await nodes.check()
        return nodes


def fetch_certificate(source: OpcUaSettings) -> Certificate:
    async def fetch() -> Certificate:
        endpoints = await link.client().connect_and_get_server_endpoints()
        return _certificate(_secure(endpoints, source)[0])

    link = _Link(source)
    try:
        return link.run(fetch(), 4 * source.timeout_s)
    finally:
        link.close()


def _choose(
    endpoints: list[ua.EndpointDescription], source: OpcUaSettings
) -> ua.EndpointDescription:
    server = f"The server at {source.opcua}"
    if source.certificate:
        usable = _secure(endpoints, source)
    else:
        usable = [endpoint for endpoint in endpoints if endpoint.SecurityMode == _MODE.None_]
    if not usable:
        raise InputError(f"{server} asks for encryption. {ADD_CERTIFICATES}.")
    login = ua.UserTokenType.UserName if source.user_env else ua.UserTokenType.Anonymous
    for endpoint in usable:
        if any(token.TokenType == login for token in endpoint.UserIdentityTokens or ()):
            return endpoint
    if source.user_env:
        raise InputError(
            f"{server} takes no user name and password. Turn that login on in its settings, or "
            "remove user_env and password_env."
        )
    raise InputError(
        f"{server} asks for a login. Put the user name and password in environment variables, "
        "and give their names as user_env and password_env."
        + ("" if source.certificate else f" A login needs encryption too. {ADD_CERTIFICATES}.")
    )


def _secure(
    endpoints: list[ua.EndpointDescription], source: OpcUaSettings
) -> list[ua.EndpointDescription]:
    """Those that may be used with certificates, strongest first."""
    modes = [_MODE.SignAndEncrypt, *([_MODE.Sign] if source.allow_sign_only else [])]
    supported = [
        endpoint
        for mode in (_MODE.SignAndEncrypt, _MODE.Sign)
        for uri in reversed(_POLICIES)
        for endpoint in endpoints
        if (endpoint.SecurityMode, endpoint.SecurityPolicyUri) == (mode, uri)
        and (endpoint.EndpointUrl or "").startswith("opc.tcp")
    ]
    if usable := [endpoint for endpoint in supported if endpoint.SecurityMode in modes]:
        return usable
    if not endpoints:
        raise NotRunning("without endpoints")
    if supported:
        raise InputError(
            f"The server at {source.opcua} signs its messages but does not encrypt them. Turn on "
            "SignAndEncrypt in its settings, or add allow_sign_only = true to [source]."
        )
    offered = {(endpoint.SecurityPolicyUri or "").rpartition("#")[2] for endpoint in endpoints}
    raise InputError(
        f"The server at {source.opcua} offers no supported encryption, only "
        f"{listed(sorted(offered))}. Turn on Basic256Sha256 with SignAndEncrypt in its settings. "
        "To read without encryption, remove the certificates and any login from [source]."
    )


def _certificate(endpoint: ua.EndpointDescription) -> Certificate:
    with suppress(ValueError, IndexError):
        if parsed := x509_from_der(endpoint.ServerCertificate):
            return Certificate(parsed)
    raise InputError("The server shows no valid certificate. Give it one in its settings.")


def _explain(error: Exception, source: OpcUaSettings, opening: bool) -> Exception:
    """In our own words: the text of another's error might repeat a secret."""
    server = f"The server at {source.opcua}"
    if isinstance(error, InputError):
        return InputError(str(error))
    if isinstance(error, NotRunning):
        return ConnectionError(f"{server} is not running: its state is {error}.")
    if isinstance(error, TimeoutError):
        return ConnectionError(
            f"{server} did not answer within {source.timeout_s:g} s. Check the controller and "
            "the network. If it is only slow, raise timeout_s."
        )
    if isinstance(error, ua.UaStatusCodeError):
        status = status_name(error.code)
        if opening and status.startswith(_REFUSED_LOGIN):
            return InputError(
                f"{server} refused the login ({status}). Put a user name and password that it "
                "knows in the environment variables that user_env and password_env name."
            )
        if opening and status.startswith(_REFUSED_CERTIFICATE):
            if not source.certificate:
                return InputError(f"{server} asks for encryption ({status}). {ADD_CERTIFICATES}.")
            return InputError(
                f"{server} refused the certificate {quoted(source.certificate)} ({status}). Add "
                "it to the server's trusted certificates, and check that it has not expired and "
                "that the controller's clock is right."
            )
        if opening and status == "BadTcpEndpointUrlInvalid":
            return InputError(f"{server} does not know that address. Check its host and path.")
        return ConnectionError(f"{server} answers {status}.")
    if isinstance(error, OSError):
        # Some servers hang up without a word on a certificate that they do not trust.
        hung_up = opening and source.certificate and error.errno is None
        trust = f", and that it trusts {quoted(source.certificate)}" if hung_up else ""
        return ConnectionError(
            f"{server} cannot be reached, or has closed the connection. Check the address, the "
            f"network and that the server runs{trust}."
        )
    return ConnectionError(
        f"{server} gave an answer that could not be used ({type(error).__name__}). Check that "
        "the address is that of an OPC UA server."
    )
