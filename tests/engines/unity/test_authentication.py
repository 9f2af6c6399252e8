"""Each listener requires its token, and the token stays out of command lines and messages."""

import socket
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from dataset_spec.errors import FogtownError
from pycontrol.engines import PlayerEngineFactory
from pycontrol.engines.unity import process, protocol, tcp
from pycontrol.engines.unity.protocol import HEADER, MAGIC, VERSION, LinkError, Message, MessageKind
from tests.engines.unity.test_protocol import encode_to_bytes, send_request

TOKEN = "0123456789abcdef"


def open_unauthenticated_link(port):
    return closing(tcp.TcpLink(socket.create_connection((tcp.LOOPBACK, port)), 60))


def get_renderer_name(address):
    with closing(PlayerEngineFactory("unity", connect=address)) as factory:
        return factory.renderer_name


def test_player_closes_a_connection_that_does_not_start_with_its_token(player_address):
    port, token = tcp.parse_address(player_address)
    wrong_fields = [{}, *({"token": value} for value in ("", token[:-1], token + "0", token.upper(), "é" * 48, 7))]
    messages = [Message(MessageKind.AUTHENTICATE, fields) for fields in wrong_fields]
    messages += [Message(MessageKind.HELLO, {}), Message(MessageKind.HELLO, {"token": token})]
    for data in [*map(encode_to_bytes, messages), HEADER.pack(MAGIC, VERSION, MessageKind.AUTHENTICATE, 2**20)]:
        with open_unauthenticated_link(port) as link:
            link.send(data)
            reply = protocol.receive(link)
            assert reply.kind == MessageKind.ERROR and token not in str(reply)
            with pytest.raises(LinkError, match="closed"):
                send_request(link, Message(MessageKind.HELLO, {}))
    assert get_renderer_name(player_address) in ("unity", "builtin")


def test_idle_connection_does_not_block_a_player(player_address):
    with open_unauthenticated_link(tcp.parse_address(player_address)[0]):
        assert get_renderer_name(player_address) in ("unity", "builtin")


def test_each_server_has_its_own_token(start_server):
    tokens = {tcp.parse_address(start_server())[1] for _ in range(3)}
    assert [len(token) for token in tokens] == [48] * 3


@pytest.mark.parametrize(
    ("suffix", "expected_message"),
    [
        ("", "has no token"),
        (f"/token={TOKEN}", "rejected the token"),
        (f"/{TOKEN}", "write the address"),
        (f"?token={TOKEN}", "write the address"),
    ],
)
def test_missing_or_wrong_token_is_reported_but_not_repeated(start_server, fogtown, suffix, expected_message):
    status, output = fogtown("unity", "check", "--connect", start_server().partition("/")[0] + suffix)
    assert (status, expected_message in output, TOKEN in output) == (2, True, False)


def test_token_from_the_environment_is_required_and_not_printed(start_server, create_stand_in, monkeypatch):
    monkeypatch.setenv("FOGTOWN_PLAYER_TOKEN", TOKEN)
    with subprocess.Popen([create_stand_in(), "--fogtown-port", "0"], stdout=subprocess.PIPE, text=True) as player:
        try:
            for address, renderer in (start_server(), "builtin"), (player.stdout.readline().split()[-1], "unity"):
                assert "token" not in address
                assert get_renderer_name(address) == renderer
                with pytest.raises(FogtownError, match="rejected the token"):
                    get_renderer_name(f"{address}/token={TOKEN[::-1]}")
        finally:
            player.kill()
    monkeypatch.setenv("FOGTOWN_PLAYER_TOKEN", "short")
    with pytest.raises(FogtownError, match="16 to 128"):
        start_server()


def test_controller_accepts_only_the_player_that_it_launched(create_stand_in, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":99")
    players, links = [], []
    with ExitStack() as stack:

        def launch(arguments):
            links.extend(stack.enter_context(open_unauthenticated_link(int(arguments[-1]))) for _ in range(2))
            protocol.send(links[1], Message(MessageKind.AUTHENTICATE, {"token": TOKEN[::-1]}))
            players.append(process.PlayerProcess(create_stand_in(), arguments, TOKEN))
            stack.callback(players[0].stop)
            return players[0].check_alive

        with closing(tcp.launch_and_accept(launch, TOKEN, 60)) as player_link:
            assert send_request(player_link, Message(MessageKind.HELLO, {})).get_text("renderer") == "unity"
            assert TOKEN not in Path(f"/proc/{players[0]._process.pid}/cmdline").read_text()
        for link in links:
            assert protocol.receive(link) == Message(MessageKind.AUTHENTICATE, {})
            with pytest.raises(LinkError, match="closed"):
                protocol.receive(link)


def test_log_tail_omits_the_token(tmp_path):
    (tmp_path / "Editor.log").write_text(f"Use: --connect {tcp.format_address(5710, TOKEN)}\nthe GPU is lost\n")
    with (tmp_path / "Editor.log").open("rb") as log_file:
        assert process.read_log_tail(log_file) == "    Use: --connect 127.0.0.1:5710/token=...\n    the GPU is lost"
