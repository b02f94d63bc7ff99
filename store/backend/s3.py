"""Clients of an S3-compatible store, with timeouts and part sizes that suit each transfer."""

import os
from datetime import timedelta
from typing import Any

from obstore.store import S3Store

CALL_SECONDS = 30  # for a call that moves little
STALL_SECONDS = 10.0  # without a byte, after which a read resumes on a new connection
SLOWEST_BYTES_A_SECOND = 1 << 17  # of a write
RETRIES, DAY = 4, 86_400
PART_BYTES, LARGEST_PART, MOST_PARTS = 32 << 20, 5 << 30, 10_000
# obstore reads these from AWS_ variables only if it is given no option of its own.
FROM_ENVIRONMENT = (
    *("allow_http", "allow_invalid_certificates", "connect_timeout", "default_content_type"),
    *("http1_only", "http2_only", "pool_idle_timeout", "pool_max_idle_per_host", "user_agent"),
    *("proxy_url", "proxy_ca_certificate", "proxy_excludes", "randomize_addresses"),
)


def part_bytes(size: int) -> int:
    """The size of a multipart upload's parts, for a file of at most `size` bytes."""
    return min(max(PART_BYTES, -(-size // MOST_PARTS)), LARGEST_PART)


class Clients:
    """obstore's `timeout` includes the body, and is set for a client, not for a call."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._writers: dict[int, S3Store] = {}
        # Resuming counts as a retry, and the time for retries runs from the first request.
        self.reader = self._client(DAY, timeout=DAY, read_timeout=STALL_SECONDS)

    def sending(self, size: int) -> S3Store:
        """For requests of up to `size` bytes. A `read_timeout` would run while they are sent."""
        extra = (1 << (size // SLOWEST_BYTES_A_SECOND).bit_length()) - 1  # so that clients are few
        if extra not in self._writers:
            seconds = CALL_SECONDS + extra
            self._writers[extra] = self._client(seconds / 3, timeout=seconds)
        return self._writers[extra]

    def _client(self, retry_seconds: float, **timeouts: float) -> S3Store:
        given = {name: os.environ.get(f"AWS_{name.upper()}") for name in FROM_ENVIRONMENT}
        options: Any = {name: value for name, value in given.items() if value}
        options |= {name: timedelta(seconds=seconds) for name, seconds in timeouts.items()}
        return S3Store.from_url(
            self._url,
            client_options=options,
            retry_config={
                "max_retries": RETRIES,
                "retry_timeout": timedelta(seconds=retry_seconds),
            },
        )
