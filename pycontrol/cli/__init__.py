"""The `fogtown` command. Each command imports what it needs when it runs, which keeps `--help` quick."""

import atexit
import gc
import logging
import os
import sys

from dataset_spec.errors import FogtownError


def main() -> None:
    # Frames already keep every core busy, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Python would search every object for garbage as it exits, which takes a third of a second once Numba is loaded.
    atexit.register(gc.freeze)
    from pycontrol.cli.app import app

    logging.addLevelName(logging.WARNING, "warning")
    logging.addLevelName(logging.INFO, "note")
    logging.basicConfig(format="%(levelname)s: %(message)s")
    logging.getLogger("fogtown").setLevel(logging.INFO)
    try:
        app(prog_name="fogtown")
    except FogtownError as error:
        _exit_with_error(str(error))
    except MemoryError:
        _exit_with_error("out of memory; use fewer --workers, smaller images or a machine with more memory")
    except OSError as error:
        _exit_with_error(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _exit_with_error(message: str) -> None:
    print(f"fogtown: {message}", file=sys.stderr)
    sys.exit(2)
