"""Access tokens for servers on the loopback interface, which every user of a machine can reach."""

import secrets


def generate_token() -> str:
    return secrets.token_hex(24)


def is_token_equal(received_token: str, expected_token: str) -> bool:
    """Compare in constant time. `received_token` may hold any characters."""
    return secrets.compare_digest(received_token.encode(errors="replace"), expected_token.encode())
