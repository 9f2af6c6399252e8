"""The viewer's HTTP server. URLs are never mapped to file paths, so it serves only the page and the dataset."""

import html
import json
import os
import re
import sys
import tempfile
import threading
import webbrowser
from contextlib import ExitStack, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, unquote

from dataset_spec.errors import FogtownError
from dataset_spec.reader import Dataset
from pycontrol.util.tokens import generate_token, is_token_equal
from pycontrol.viewer.endpoints import RequestHandler

_LOOPBACK = "127.0.0.1"
_CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".txt": "text/plain; charset=utf-8",
}
_STATIC_FILES = {path.name: path for path in Path(__file__).with_name("page").iterdir()}
# The page loads these without the token. They are the same for every dataset.
_PUBLIC_FILES = {name for name in _STATIC_FILES if name.endswith((".css", ".js"))}
_HEADERS = {
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class ViewerServer(ThreadingHTTPServer):
    """Requires `token` in each request's query. A cookie would be sent to every other port of the host too."""

    request_queue_size = 64

    def __init__(self, dataset: Dataset, port: int = 0) -> None:
        self.handler, self.token = RequestHandler(dataset), generate_token()
        self._exit_stack = ExitStack()
        try:
            super().__init__((_LOOPBACK, port), _HttpHandler)
        except OSError as error:
            raise FogtownError(f"cannot listen on port {port}: {error.strerror}; choose another --port") from None

    def get_url(self, sequence: str) -> str:
        return f"http://{_LOOPBACK}:{self.server_port}/?token={self.token}#sequence={quote(sequence)}"

    def open_in_browser(self, url: str) -> None:
        """Open `url` through a private redirect file, because other users can read the browser's command line."""
        # With no display, a text browser would take over the terminal.
        if sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
            with suppress(OSError):  # the caller has printed the address
                directory = self._exit_stack.enter_context(tempfile.TemporaryDirectory(prefix="fogtown-viewer-"))
                path = Path(directory, "open.html")
                path.touch(0o600)
                path.write_text(f'<!doctype html><meta http-equiv="refresh" content="0;url={html.escape(url)}">')
                threading.Thread(target=webbrowser.open, args=(path.as_uri(),), daemon=True).start()

    def server_close(self) -> None:
        self._exit_stack.close()
        super().server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        # Browsers close the connection when they cancel a request.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _HttpHandler(BaseHTTPRequestHandler):
    server: ViewerServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        # Check the Host header: with DNS rebinding, another site's scripts could read the dataset.
        if not re.fullmatch(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", self.headers.get("Host", "")):
            return self._send_content(HTTPStatus.FORBIDDEN, ".txt", f"Open this page at {_LOOPBACK}.".encode())
        path, _, query = self.path.partition("?")
        name, token = unquote(path).removeprefix("/") or "index.html", parse_qs(query).get("token", [""])[0]
        if name not in _PUBLIC_FILES and not is_token_equal(token, self.server.token):
            message = b"The token is missing or wrong. Open the address that `fogtown view` printed."
            return self._send_content(HTTPStatus.FORBIDDEN, ".txt", message)
        stem, dot, suffix = name.rpartition(".")
        try:
            content = _STATIC_FILES[name].read_bytes() if name in _STATIC_FILES else self._route_request(stem, suffix)
        except LookupError:
            return self._send_content(HTTPStatus.NOT_FOUND, ".txt", b"The dataset has no such resource.")
        except FogtownError as error:
            return self._send_content(HTTPStatus.CONFLICT, ".txt", str(error).encode())
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        return self._send_content(HTTPStatus.OK, dot + suffix, body)

    def _route_request(self, stem: str, suffix: str) -> Any:
        handler = self.server.handler
        match suffix, *stem.split("/"):
            case "json", "dataset":
                return handler.get_overview()
            case "svg", "statistics":
                return handler.statistics_svg
            case "svg", "sequences", sequence_index, "map":
                return handler.get_street_map(_parse_index(sequence_index))
            case "json", "sequences", sequence_index, "path":
                return handler.get_trajectory(_parse_index(sequence_index))
            case "json", "frames", dataset_index:
                return handler.get_frame_metadata(_parse_index(dataset_index))
            case "json", "frames", dataset_index, "pixel", column, row, *condition:
                return handler.get_pixel(
                    _parse_index(dataset_index), _parse_index(column), _parse_index(row), "/".join(condition) or None
                )
            case "png", "frames", dataset_index, *image_name:
                return handler.get_image(_parse_index(dataset_index), "/".join(image_name))
        raise LookupError

    def _send_content(self, status: HTTPStatus, suffix: str, content: bytes) -> None:
        self.send_response(status)
        for header, value in (
            _HEADERS | {"Content-Type": _CONTENT_TYPES[suffix], "Content-Length": len(content)}
        ).items():
            self.send_header(header, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


def _parse_index(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,12}", text):
        raise LookupError
    return int(text)
