"""Preloaded by a Dask worker: renders the synthetic street, logs its work, and kills itself at a marker file."""

import logging
import os
import signal
from contextlib import suppress
from pathlib import Path

from pycontrol.pipeline import chunk, session
from pycontrol.util.files import write_atomically
from tests.oracles.synthetic_scenes import build_street_world


def append_log(line):
    with Path(os.environ["NOTES"], "log").open("a") as log:
        log.write(f"{line}\n")


def build_logged_world(recipe, sequence):
    append_log(f"built {sequence.name}")
    logging.getLogger("fogtown").warning("warning about %s", sequence.name)
    return build_street_world(recipe, sequence)


def write_logged_file(path, content):
    with suppress(FileNotFoundError):
        Path(os.environ["NOTES"], f"die at {path.parts[-3]} {path.parent.name} {path.stem}").unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    write_atomically(path, content)
    append_log(f"wrote {path}")


session.build_world, chunk.write_atomically = build_logged_world, write_logged_file
