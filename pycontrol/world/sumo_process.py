"""Runs SUMO's programs as child processes that are killed when this process exits."""

import errno
import os
import re
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import distribution
from pathlib import Path

from dataset_spec.errors import FogtownError

INSTALL_COMMAND = "sudo apt-get install libgl1 libx11-6 libxext6 libxrender1 libatomic1 libexpat1"
_LAUNCHER_COMMAND = sys.executable, "-I", "-S", Path(__file__).with_name("exec_with_death_signal.py")


def get_sumo_home() -> Path:
    return Path(str(distribution("eclipse-sumo").locate_file("sumo")))


def format_options(options: Mapping[str, object]) -> list[str]:
    return [argument for name, value in options.items() for argument in (f"--{name}", str(value))]


def run_process(command: Sequence[str | Path], working_directory: Path, **environment: str) -> None:
    """Run `command` in `working_directory` and wait for it to exit."""
    result = subprocess.run(
        [*_LAUNCHER_COMMAND, str(os.getpid()), *command] if sys.platform == "linux" else command,
        cwd=working_directory,
        env={**os.environ, "SUMO_HOME": str(get_sumo_home()), **environment},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if missing_library := re.search(r"(\S+): cannot open shared object file", result.stderr):
        raise FogtownError(
            f"SUMO needs the system library {missing_library[1]}, which is missing. On Debian or Ubuntu: "
            f"{INSTALL_COMMAND}"
        )
    if result.returncode == -signal.SIGINT:
        raise KeyboardInterrupt
    if "No space left on device" in result.stderr:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(working_directory))
    if result.returncode:
        raise RuntimeError(f"SUMO stopped with status {result.returncode}:\n{result.stderr[-2000:]}")
