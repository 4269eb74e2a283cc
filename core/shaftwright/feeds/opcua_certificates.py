"""The certificates and the key of an OPC UA connection: making them, and reading them."""

import os
import re
import socket
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from shaftwright.errors import InputError
from shaftwright.feeds.opcua_settings import ADD_CERTIFICATES, COMMAND, OpcUaSettings
from shaftwright.files.atomic import write_atomically
from shaftwright.files.text import quoted

_VALID = timedelta(days=3_653)
_MOST_BYTES = 100_000


@dataclass(frozen=True)
class Certificate:
    parsed: x509.Certificate

    @property
    def fingerprint(self) -> str:
        """SHA-256, as pairs of digits between colons."""
        return self.parsed.fingerprint(hashes.SHA256()).hex(":").upper()

    @property
    def thumbprint(self) -> str:
        """SHA-1, which is all that many controllers show."""
        return self.parsed.fingerprint(hashes.SHA1()).hex(":").upper()

    @property
    def subject(self) -> str:
        """Its holder's own text, to be `quoted`."""
        return self.parsed.subject.rfc4514_string()

    @property
    def application_uri(self) -> str | None:
        for extension in self.parsed.extensions:
            if isinstance(extension.value, x509.SubjectAlternativeName):
                uris = extension.value.get_values_for_type(x509.UniformResourceIdentifier)
                return next(iter(uris), None)
        return None

    def save(self, path: Path) -> None:
        """As PEM if the name says so, else as DER, which is OPC UA's own form."""
        pem = path.suffix.lower() == ".pem"
        encoding = serialization.Encoding.PEM if pem else serialization.Encoding.DER
        write_atomically(path, self.parsed.public_bytes(encoding))


@dataclass(frozen=True)
class Identity:
    certificate: Certificate
    key: rsa.RSAPrivateKey


def load_certificate(source: OpcUaSettings, folder: Path, key: str) -> Certificate:
    raw, name = _read(source, folder, key)
    load = (
        x509.load_pem_x509_certificate if b"-----BEGIN" in raw else x509.load_der_x509_certificate
    )
    try:
        parsed = load(raw)
        if isinstance(parsed.public_key(), rsa.RSAPublicKey) and parsed.extensions is not None:
            return Certificate(parsed)
    except (ValueError, UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension):
        pass
    raise InputError(
        f"{name} is not an RSA certificate in DER or PEM form. Name the right file, or move this "
        f"one away and run {COMMAND}."
    )


def load_client(source: OpcUaSettings, folder: Path) -> Identity:
    certificate = load_certificate(source, folder, "certificate")
    raw, name = _read(source, folder, "private_key")
    pem = b"-----BEGIN" in raw
    load = serialization.load_pem_private_key if pem else serialization.load_der_private_key
    try:
        key = load(raw, _key_password(source))
    except InputError:
        raise
    except TypeError:
        cure = (
            "has no password. Remove private_key_password_env"
            if source.private_key_password_env
            else "has a password. Put it in an environment variable, and give that variable's "
            "name as private_key_password_env"
        )
        raise InputError(f"{name} {cure}.") from None
    except (ValueError, UnsupportedAlgorithm):
        raise InputError(
            f"{name} is not a key in PEM or DER form, or its password is wrong. Check both."
        ) from None
    anew = f"Name the right files, or move both away and run {COMMAND}."
    if (
        not isinstance(key, rsa.RSAPrivateKey)
        or key.public_key() != certificate.parsed.public_key()
    ):
        raise InputError(f"{name} does not belong to {quoted(source.certificate)}. {anew}")
    if certificate.application_uri is None:
        raise InputError(
            f"The certificate {quoted(source.certificate)} has no application URI among its "
            f"alternative names, which OPC UA requires. {anew}"
        )
    return Identity(certificate, key)


def make_client(source: OpcUaSettings, folder: Path) -> Certificate:
    if source.certificate is None or source.private_key is None:
        raise InputError(f"The feed file names no certificate. {ADD_CERTIFICATES}.")
    path, key_path = folder / source.certificate, folder / source.private_key
    if path.exists() and key_path.exists():
        return load_client(source, folder).certificate
    if path.exists() or key_path.exists():
        raise InputError(
            f"Only one of {quoted(source.certificate)} and {quoted(source.private_key)} exists. "
            "Put the other back, or move this one away to have a new pair made."
        )
    password = _key_password(source)
    key = rsa.generate_private_key(public_exponent=65_537, key_size=2_048)
    certificate = _self_signed(key)
    encoding = serialization.Encoding
    raw = key.private_bytes(
        encoding.DER if key_path.suffix.lower() == ".der" else encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(password)
        if password
        else serialization.NoEncryption(),
    )
    try:
        key_path.parent.mkdir(parents=True, exist_ok=True)
        # Owner-only from its first moment.
        with open(key_path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
            stream.write(raw)
    except OSError as error:
        raise InputError(
            f"{quoted(source.private_key)} cannot be written: {error.strerror}. Check its folder."
        ) from None
    try:
        certificate.save(path)
    except BaseException:
        key_path.unlink()
        raise
    return certificate


def _self_signed(key: rsa.RSAPrivateKey) -> Certificate:
    """With the fields that OPC UA asks of an application instance certificate."""
    host = re.sub(r"[^A-Za-z0-9.-]", "-", socket.gethostname()) or "localhost"
    name = x509.Name(
        [
            x509.NameAttribute(NameOID.COMMON_NAME, f"Shaftwright@{host}"[:64]),
            x509.NameAttribute(NameOID.ORGANIZATION_NAME, "Shaftwright"),
        ]
    )
    names = [x509.UniformResourceIdentifier(f"urn:{host}:shaftwright"), x509.DNSName(host)]
    usage = x509.KeyUsage(
        digital_signature=True,
        content_commitment=True,
        key_encipherment=True,
        data_encipherment=True,
        key_cert_sign=True,
        key_agreement=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    purposes = [ExtendedKeyUsageOID.CLIENT_AUTH, ExtendedKeyUsageOID.SERVER_AUTH]
    now, public = datetime.now(UTC), key.public_key()
    return Certificate(
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(public)
        .serial_number(x509.random_serial_number())
        # A controller's clock is often on ship's time, or behind.
        .not_valid_before(now - timedelta(days=2))
        .not_valid_after(now + _VALID)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.ExtendedKeyUsage(purposes), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(public), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(public), critical=False)
        .sign(key, hashes.SHA256())
    )


def _key_password(source: OpcUaSettings) -> bytes | None:
    key = "private_key_password_env"
    return os.fsencode(source.secret(key)) if source.private_key_password_env else None


def _read(source: OpcUaSettings, folder: Path, key: str) -> tuple[bytes, str]:
    """The content of the file that `key` names, and what to call it."""
    name = f"The {key} {quoted(getattr(source, key))}"
    try:
        with (folder / getattr(source, key)).open("rb") as stream:
            return stream.read(_MOST_BYTES), name
    except FileNotFoundError:
        raise InputError(f"{name} does not exist. Run {COMMAND}.") from None
    except OSError as error:
        raise InputError(
            f"{name} cannot be read: {error.strerror}. The account that runs the feed needs it."
        ) from None
