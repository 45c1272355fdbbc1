"""Serves the shop's page on loopback, and a WebSocket to each tab that has it open."""

import argparse
import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI, WebSocket, WebSocketDisconnect, status
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError

from tabs import Tab, watch_board


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[None]:
    watcher = asyncio.create_task(watch_board())
    yield
    watcher.cancel()


app = FastAPI(openapi_url=None, lifespan=lifespan)
app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])


@app.websocket("/live")
async def live(websocket: WebSocket) -> None:
    # A browser lets any site open a WebSocket to any other.
    if websocket.headers.get("origin") != f"http://{websocket.headers['host']}":
        await websocket.close(status.WS_1008_POLICY_VIOLATION)
        return
    await websocket.accept()
    try:
        await Tab(websocket).serve()
    except* WebSocketDisconnect:
        pass
    except* ValidationError:
        await websocket.close(status.WS_1008_POLICY_VIOLATION)


app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    port = parser.parse_args().port
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        parser.exit(1, f"cannot listen on port {port}: {error}\n")
    print(f"The live page is at http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    main()
