"""The keys of an OPC UA source that its connection needs."""

import os
import re
from base64 import b64decode
from typing import Annotated, Self
from urllib.parse import urlsplit
from uuid import UUID

from pydantic import AfterValidator, Field, field_validator, model_validator

from shaftwright.errors import InputError
from shaftwright.feeds.tags import MAX_TAGS, ControllerSource, Tag
from shaftwright.files.text import quoted

COMMAND = "`shaftwright feed certificate` on the feed file"
ADD_CERTIFICATES = (
    'Add certificate = "client.der", private_key = "client.pem" and server_certificate = '
    f'"server.der" to [source], then run {COMMAND}'
)
_FILES = ("certificate", "private_key", "server_certificate")
_SECRETS = {
    "user": "user_env",
    "username": "user_env",
    "user_name": "user_env",
    "password": "password_env",
    "private_key_password": "private_key_password_env",
}
_NODE = re.compile(r"(?:ns=([0-9]{1,5});|nsu=([^;]+);)?([isgb])=(.+)")


def split_node(node: str) -> tuple[int | str, int | str | UUID | bytes]:
    """The namespace's index or URI, and the identifier, whose type is part of it."""
    if match := _NODE.fullmatch(node):
        index, uri, kind, text = int(match[1] or 0), match[2], match[3], match[4]
        try:
            if index < 2**16 and kind == "s":
                return uri or index, text
            if index < 2**16 and kind in "gb":
                return uri or index, UUID(text) if kind == "g" else b64decode(text, validate=True)
            if index < 2**16 and 0 <= int(text) < 2**32:
                return uri or index, int(text)
        except ValueError:
            pass
    raise ValueError(
        f"{quoted(node)} is not a node id. Write it as ns=2;s=Raft.P1, as ns=2;i=1001, or with "
        "the namespace's URI as nsu=urn:maker:plc;s=Raft.P1"
    )


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError(
            "give the name of an environment variable, such as PLC_PASSWORD, not what it holds"
        )
    return name


def _path(text: str) -> str:
    if not text or not text.isprintable() or "-----" in text or len(text) > 500:
        raise ValueError("give the path of a file, not what it holds")
    return text


Variable = Annotated[str, AfterValidator(_variable)]
File = Annotated[str, AfterValidator(_path)]


class OpcUaTag(Tag):
    node: str = Field(max_length=1_000)
    check_unit: bool = True

    @field_validator("node")
    @classmethod
    def _check_node(cls, node: str) -> str:
        split_node(node.strip())
        return node.strip()


class OpcUaSettings(ControllerSource):
    opcua: str
    # Not even the names are shown, since a secret may have been typed in their place.
    user_env: Variable | None = Field(None, repr=False)
    password_env: Variable | None = Field(None, repr=False)
    private_key_password_env: Variable | None = Field(None, repr=False)
    certificate: File | None = None
    private_key: File | None = None
    server_certificate: File | None = None
    allow_sign_only: bool = False
    tag: tuple[OpcUaTag, ...] = Field(max_length=MAX_TAGS)

    @model_validator(mode="before")
    @classmethod
    def _refuse_secrets(cls, data: object) -> object:
        for key in data if isinstance(data, dict) else ():
            if instead := _SECRETS.get(str(key).lower()):
                raise ValueError(
                    f"{key} must not be in the feed file. Put it in an environment variable, and "
                    f"give that variable's name as {instead}"
                )
        return data

    @field_validator("opcua")
    @classmethod
    def _complete(cls, text: str) -> str:
        if "@" in text or "?" in text:
            raise ValueError(
                "the address must hold no login. Put the user name and password in environment "
                "variables, and give their names as user_env and password_env"
            )
        match = re.fullmatch(r"opc\.tcp://([\w.-]+|\[[\w:.%]+\])(:\d+)?(/[^#]*)?", text.strip())
        try:
            url = urlsplit(text.strip())
            (url.hostname or "").encode("idna")
            if match and url.port != 0 and match[0].isprintable():
                return f"opc.tcp://{match[1]}:{url.port or 4840}{match[3] or ''}"
        except ValueError:
            pass
        raise ValueError('give an address such as "opc.tcp://10.0.0.5:4840"')

    @model_validator(mode="after")
    def _check(self) -> Self:
        missing = [key for key in _FILES if getattr(self, key) is None]
        if bool(self.user_env) != bool(self.password_env):
            raise ValueError("a login needs both user_env and password_env. Add the other")
        if missing and len(missing) < len(_FILES):
            raise ValueError(f"encryption also needs {' and '.join(missing)}. {ADD_CERTIFICATES}")
        if missing and self.user_env:
            raise ValueError(
                "a password is sent only encrypted, to a server whose certificate is known. "
                + ADD_CERTIFICATES
            )
        if not missing and len({getattr(self, key) for key in _FILES}) < len(_FILES):
            raise ValueError(f"{', '.join(_FILES)} are three files. Give each its own name")
        if not self.tag:
            raise ValueError("there are no tags. Add a [[source.tag]] for each reading")
        first: dict[object, OpcUaTag] = {}
        for tag in self.tag:
            if (other := first.setdefault(split_node(tag.node), tag)) is not tag:
                raise ValueError(
                    f"the tags {quoted(other.name)} and {quoted(tag.name)} both read "
                    f"{quoted(tag.node)}. Correct the node of one"
                )
        return self

    @property
    def description(self) -> str:
        return f"OPC UA at {self.opcua}"

    def secret(self, key: str) -> str:
        """What the environment variable holds that `key` names."""
        if not os.environ.get(getattr(self, key)):
            raise InputError(
                f"The environment variable that {key} names is empty or not set. Set it where "
                "the feed runs: a service does not see the variables of your terminal."
            )
        return os.environ[getattr(self, key)]
