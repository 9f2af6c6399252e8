"""The token handshake. The side that listens requires the token from the side that connects."""

import os
import re

from dataset_spec.errors import FogtownError
from pycontrol.engines.unity.protocol import Link, LinkError, Message, MessageKind, receive, send
from pycontrol.util.tokens import is_token_equal

TOKEN_VARIABLE = "FOGTOWN_PLAYER_TOKEN"
TOKEN_PATTERN = "[A-Za-z0-9_-]{16,128}"
_MAX_HANDSHAKE_BYTES = 1024


def read_environment_token() -> str | None:
    token = os.environ.get(TOKEN_VARIABLE) or None
    if token and not re.fullmatch(TOKEN_PATTERN, token):
        raise FogtownError(f"{TOKEN_VARIABLE} must be 16 to 128 letters, digits, hyphens or underscores")
    return token


def send_token(link: Link, token: str) -> None:
    """Authenticate a controller to the player that it has connected to."""
    send(link, Message(MessageKind.AUTHENTICATE, {"token": token}))
    if receive(link, _MAX_HANDSHAKE_BYTES).kind != MessageKind.DONE:
        raise LinkError("rejected the token; use the address that it printed when it last started")


def request_token(link: Link, expected_token: str) -> None:
    """Authenticate a player that has connected to this controller."""
    send(link, Message(MessageKind.AUTHENTICATE, {}))
    require_token(link, expected_token)


def require_token(link: Link, expected_token: str) -> None:
    """Raise `LinkError` unless the next message holds `expected_token`."""
    message = receive(link, _MAX_HANDSHAKE_BYTES)
    token = message.fields.get("token")
    if message.kind != MessageKind.AUTHENTICATE or not isinstance(token, str):
        raise LinkError("did not send a token")
    if not is_token_equal(token, expected_token):
        raise LinkError("sent a wrong token")
