import threading

import pytest

from dataset_spec import open_dataset
from pycontrol.viewer.server import ViewerServer


@pytest.fixture
def start_viewer():
    servers = []

    def start_server(root):
        servers.append(ViewerServer(open_dataset(root)))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return servers[-1]

    yield start_server
    for server in servers:
        server.shutdown()
        server.server_close()
