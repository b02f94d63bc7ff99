"""Find the service's URL and the API key."""

import os
from pathlib import Path

import httpx

from tggan.client.errors import MissingKeyError, UsageError

DEFAULT_URL = "http://127.0.0.1:8000"


def find_url(url: str | None) -> httpx.URL:
    text = (url or os.environ.get("TGGAN_URL") or DEFAULT_URL).strip()
    try:
        found = httpx.URL(text)
    except httpx.InvalidURL:
        found = httpx.URL()
    if found.scheme not in ("http", "https") or not found.host:
        raise UsageError(f'"{text}" is not an address. Write it in full, such as {DEFAULT_URL}.')
    return found


def is_local(url: httpx.URL) -> bool:
    return url.host in ("127.0.0.1", "::1", "localhost")


def find_key(key: str | None, url: httpx.URL) -> str:
    """This machine's owner key is never sent to another one."""
    if key is None:
        key = os.environ.get("TGGAN_KEY")
    file = Path(os.environ.get("TGGAN_HOME") or "~/.tggan").expanduser() / "owner.key"
    if key is None and is_local(url) and file.is_file():
        key = file.read_text()
    if key is None:
        raise MissingKeyError(
            f"There is no key for {url}. Put yours in TGGAN_KEY. An owner makes keys, and the "
            "first one is in owner.key in the service's TGGAN_HOME."
        )
    key = key.strip()
    if not (key and key.isascii() and key.isprintable()):
        raise MissingKeyError("The key is empty or has stray characters. Copy it again.")
    return key
