"""The child process of `process_pool`. It reads a job and then batches, and replies with (kind, value) messages."""

import logging
import os
import pickle
import sys
import threading
import traceback
from queue import SimpleQueue
from typing import Any, BinaryIO

from dataset_spec.errors import FogtownError
from pycontrol.pipeline.cluster.worker import execute_batch
from pycontrol.util.progress import Progress


class _ParentConnection(logging.Handler, Progress):
    """Forwards log records and progress, so that only the parent writes to the terminal."""

    def __init__(self, pipe: BinaryIO) -> None:
        super().__init__()
        self._pipe, self._pipe_lock = pipe, threading.Lock()

    def send_message(self, kind: str, value: object) -> None:
        try:
            with self._pipe_lock:
                self._pipe.write(pickle.dumps((kind, value)))
                self._pipe.flush()
        except BrokenPipeError:
            os._exit(1)

    def emit(self, record: logging.LogRecord) -> None:
        self.send_message("log", (record.levelno, record.getMessage()))

    def add_completed(self, frames: int) -> None:
        self.send_message("completed", frames)


def main() -> None:
    parent = _ParentConnection(os.fdopen(os.dup(sys.stdout.fileno()), "wb"))
    # Output of libraries would corrupt the messages.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    logging.basicConfig(handlers=[parent])
    messages = SimpleQueue[Any]()
    threading.Thread(target=_read_messages, args=[messages], daemon=True).start()
    job = messages.get()
    while True:
        batch = messages.get()
        try:
            parent.send_message("summary", execute_batch(job, batch, parent))
        except (FogtownError, OSError, MemoryError) as error:
            parent.send_message("error", error)
        except Exception:
            parent.send_message("error", RuntimeError(f"a worker process failed:\n{traceback.format_exc()}"))


def _read_messages(messages: SimpleQueue[Any]) -> None:
    """End the process when the parent closes the pipe or dies, even in the middle of a batch."""
    try:
        while True:
            messages.put(pickle.load(sys.stdin.buffer))
    except (EOFError, pickle.UnpicklingError):
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
