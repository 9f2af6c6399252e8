"""Fixtures for two players: the C# player on a stand-in for Unity, and `fogtown serve`."""

import subprocess
import threading
from contextlib import ExitStack, closing

import pytest

from pycontrol.engines import PlayerEngineFactory
from pycontrol.engines.unity.server import Server, Session
from tests.engines.unity import toolchain


@pytest.fixture(scope="session")
def create_stand_in(require_dependency, tmp_path_factory):
    """A factory of executables that run the C# player. Its arguments are the stand-in's settings, such as `quirks`."""
    missing = toolchain.find_missing_tools()
    require_dependency(not missing, f"the toolchain for the Unity player ({', '.join(missing)})")
    return lambda **settings: toolchain.write_launcher(tmp_path_factory.mktemp("player"), **settings)


@pytest.fixture
def launch_player(create_stand_in):
    with ExitStack() as stack:
        yield lambda engine="unity", **settings: stack.enter_context(
            closing(PlayerEngineFactory(engine, create_stand_in(**settings)))
        )


@pytest.fixture(scope="module")
def listening_player_address(create_stand_in):
    """The address of a C# player that is already listening, as one started in the Editor is."""
    with subprocess.Popen([create_stand_in(), "--fogtown-port", "0"], stdout=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline().split()[-1]
        process.kill()


@pytest.fixture
def start_server():
    """Starts a server and returns its address. `modify_reply` may change each reply, or raise to disconnect."""
    with ExitStack() as stack:

        def start_modified_server(modify_reply=lambda request, reply: reply):
            class ModifiedSession(Session):
                def handle_message(self, message):
                    return modify_reply(message, super().handle_message(message))

            server = stack.enter_context(Server(0, 1))
            server.create_session = lambda: ModifiedSession(1)
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return server.address

        yield start_modified_server


@pytest.fixture(params=["C#", "Python"])
def player_address(request):
    """The address of each of the two players."""
    if request.param == "C#":
        return request.getfixturevalue("listening_player_address")
    return request.getfixturevalue("start_server")()
