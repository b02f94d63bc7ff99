"""Run the application on uvicorn."""

import gc
import signal
import socket
import sys

import uvicorn
from fastapi import FastAPI

from tggan.model.errors import InputError
from tggan.store.logs import configure_logging
from tggan.store.records.keys import OWNER_KEY_FILE

GRACE_SECONDS = 5
# Longer than clients and proxies keep an idle connection, so that they are the ones to close it.
KEEP_ALIVE_SECONDS = 75


def serve(app: FastAPI, host: str, port: int) -> None:
    """Returns after SIGTERM or SIGINT. Port 0 takes a free one."""
    configure_logging()
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    # uvicorn raises the signal again once it has stopped, which would skip the caller's cleanup.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, server.handle_exit)
    with _listen(host, port, config.backlog) as listener:
        _announce(app, listener)
        gc.freeze()  # or each full collection would stop all requests to walk the libraries
        server.run([listener])


def _listen(host: str, port: int, backlog: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=backlog)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port.",
            "port",
        ) from error


def _announce(app: FastAPI, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    print(f"tggan is serving at http://{f'[{host}]' if ':' in host else host}:{port}")
    key_file = app.state.service.store.settings.home / OWNER_KEY_FILE
    if key_file.exists():
        print(f"The owner key is in {key_file}")
    sys.stdout.flush()
