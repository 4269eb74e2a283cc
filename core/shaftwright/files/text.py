"""Turning bytes into text, and users' text into messages."""

import codecs
import locale
import os
import unicodedata
from functools import lru_cache
from pathlib import Path

from shaftwright.errors import InputError
from shaftwright.files import limits

ENCODING_VARIABLE = "SHAFTWRIGHT_ENCODING"
_INVISIBLE = dict.fromkeys(map(ord, "\0\x1a\ufeff\u200b\u200e\u200f"))


def code_page(named: str | None = None, western: str = "cp1252") -> str:
    """That of text which is not Unicode: the one named, else the machine's, else `western`."""
    if named := named or os.environ.get(ENCODING_VARIABLE):
        try:
            return codecs.lookup(named).name
        except LookupError:
            raise InputError(f"{quoted(named)} is no code page. Give one such as gbk.") from None
    own = codecs.lookup(locale.getencoding()).name
    return western if own in ("utf-8", "ascii", "iso8859-1", "cp1252") else own


def decode(raw: bytes, name: str, encoding: str | None = None) -> str:
    """The text of `raw`: UTF-8, UTF-16, or else `code_page(encoding)`. Nothing guesses further."""
    from charset_normalizer import from_bytes

    page = code_page(encoding)
    # The first that decodes wins. Scored as prose, UTF-8's µε and − lose to their garbled forms.
    match = from_bytes(
        raw,
        cp_isolation=["utf_8", "utf_16", page],
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(
            f"{name}: this is not UTF-8, UTF-16 or {page} text. Check that it is the right file. "
            "Save it as UTF-8, or choose its encoding.",
            option="--encoding",
        )
    return str(match)


def read_text(path: str | Path) -> str:
    """A small text file, with plain line ends."""
    path = Path(path)
    limits.check_file(path, limits.TEXT_BYTES)
    with limits.refusing_damage(path.name, "text"):
        raw = path.read_bytes()
    return decode(raw, path.name).replace("\r\n", "\n").replace("\r", "\n")


def tidy(text: str) -> str:
    """`text` with single plain spaces, composed accents and no invisible marks."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())


@lru_cache(maxsize=4096)  # a long log asks for the same names in each of its pieces
def name_key(name: str) -> str:
    """What two spellings of one name share, whatever their letter case and spacing."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold()


def quoted(text: object) -> str:
    """A user's text for a message: short, on one line and without control characters."""
    shown = "".join(c for c in tidy(str(text)[:200]) if c.isprintable())
    return f"'{shown[:57]}...'" if len(shown) > 60 else f"'{shown}'"


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: list[str], most: int = 12) -> str:
    """Names for a message."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + more


def maybe_garbled(message: str, *texts: str | None) -> InputError:
    """A refusal over these names or units, which a wrong code page may have caused."""
    if all(text.isascii() for text in filter(None, texts)):
        return InputError(message)
    cure = "If the text is garbled, choose the file's encoding."
    return InputError(f"{message} {cure}", "--encoding")
