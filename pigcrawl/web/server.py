"""uvicorn, on a socket that is listening."""

import socket
from contextlib import suppress

import uvicorn
from fastapi import FastAPI


def run(app: FastAPI, listener: socket.socket) -> None:
    """Until it is interrupted."""
    # No request is logged, since its address may hold the token.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, server_header=False, ws="none", timeout_graceful_shutdown=2
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
