"""A file's bytes, and its text."""

from pathlib import Path

from otjax.errors import InputError

MAX_BYTES = 2**30


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of 1 GiB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def decode(raw: bytes, source: str) -> str:
    """The text of a file, with every line ended by a line feed."""
    from bs4 import UnicodeDammit

    text = UnicodeDammit(raw, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""
    if not text.strip():
        raise InputError(f"{source} is empty.")
    if "\0" in text:
        raise InputError(
            f"{source} is not text, or is UTF-16 without a byte-order mark. Save it as UTF-8."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))
