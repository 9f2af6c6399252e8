"""A process of the local pool that renders the synthetic street. A sequence's name selects a failure."""

import logging
import os
import signal
import time

from dataset_spec.errors import FogtownError
from pycontrol.pipeline import process_worker, session
from tests.oracles.synthetic_scenes import build_street_world


def build_test_world(recipe, sequence):
    logging.getLogger("fogtown").warning("%s %d", sequence.name, os.getpid())
    if sequence.name == "fails":
        raise FogtownError("no circuit")
    if sequence.name == "dies":
        os.kill(os.getpid(), signal.SIGKILL)
    if sequence.name == "hangs":
        time.sleep(300)
    return build_street_world(recipe, sequence)


session.build_world = build_test_world
process_worker.main()
