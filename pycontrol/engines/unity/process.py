"""A headless player process that the controller launches."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from dataset_spec.errors import FogtownError
from pycontrol.engines.unity.authentication import TOKEN_VARIABLE
from pycontrol.engines.unity.protocol import LinkError

_TAIL_BYTES, _TAIL_LINES = 8192, 20
_SHUTDOWN_TIMEOUT_S = 2.0
_XVFB_COMMAND = ("xvfb-run", "--auto-servernum", "--server-args=-screen 0 640x480x24")


def resolve_executable(path: Path, option_name: str) -> Path:
    """The executable at `path`, or inside it if `path` is a macOS application bundle."""
    executable = next(iter(sorted(path.glob("Contents/MacOS/*"), key=lambda file: file.name != path.stem)), path)
    if not executable.is_file() or not os.access(executable, os.X_OK):
        problem = "is not an executable" if executable.exists() else "does not exist"
        raise FogtownError(f"{option_name} {path} {problem}")
    return executable.absolute()


def read_log_tail(log_file: IO[bytes]) -> str:
    log_file.seek(max(log_file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    # A listening player logs its address, and the tail becomes part of error messages.
    text = re.sub(r"token=\S+", "token=...", log_file.read().decode(errors="replace"))
    lines = [line for line in text.splitlines() if line.strip()]
    return "\n".join(f"    {line}" for line in lines[-_TAIL_LINES:])


class PlayerProcess:
    def __init__(self, executable: Path, arguments: list[str], token: str) -> None:
        """`token` is passed in the environment, because other users can read a command line."""
        # Never pass -nographics: the player would have no graphics device.
        command = [str(executable), "-batchmode", "-logFile", "-", *arguments]
        self._lacks_display = False
        if sys.platform == "linux":
            command.append("-force-glcore")
            if not os.environ.get("DISPLAY"):
                self._lacks_display = not shutil.which("xvfb-run")
                command = command if self._lacks_display else [*_XVFB_COMMAND, *command]
        self._log_file = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            command,
            env=os.environ | {TOKEN_VARIABLE: token},
            stdin=subprocess.DEVNULL,
            stdout=self._log_file,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def check_alive(self) -> None:
        if self._process.poll() is not None:
            raise LinkError("quit")

    def stop(self) -> str:
        """Call after closing the link, which makes the player quit. Returns the exit status and log tail as text."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SHUTDOWN_TIMEOUT_S)
        exit_status = self._process.poll()
        if exit_status is None:
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)  # the process group includes Xvfb, if it is used
            self._process.wait()
        lines = [f"Its exit status was {exit_status}."] if exit_status else []
        if exit_status and self._lacks_display:
            lines.append("Unity needs an X display on Linux, and there is none; set DISPLAY, or install xvfb.")
        with self._log_file:
            tail = read_log_tail(self._log_file)
        return "\n".join([*lines, f"Its log ends:\n{tail}" if tail else "Its log is empty."])
