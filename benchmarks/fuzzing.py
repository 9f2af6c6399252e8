"""Feed mutated recipes, pose files and protocol messages to their readers, under CPU time and memory limits.

Run from the repository's root, on Linux: python -m benchmarks.fuzzing [READER]... [--cases N] [--first SEED]
"""

import argparse
import multiprocessing
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

from dataset_spec.errors import FogtownError
from tests.fuzzing.readers import READERS

MAX_CPU_S, MAX_EXTRA_BYTES, MAX_MESSAGE_LENGTH = 20, 2 * 2**30, 2000
FULL_SIZE_EVERY = 20  # the other cases are small, so that there can be many


def run_cases(name: str, seeds: range, directory: Path, results: multiprocessing.SimpleQueue) -> None:
    """Run in a child process, which a crash or a limit kills. Put each case's outcome and CPU time in `results`."""
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + MAX_EXTRA_BYTES,) * 2)
    for seed in seeds:
        signal.setitimer(signal.ITIMER_PROF, MAX_CPU_S)
        started, outcome = time.process_time(), "accepted"
        try:
            READERS[name](Random(seed), directory, *([20_000] if seed % FULL_SIZE_EVERY else []))
        except FogtownError as error:
            outcome = "refused" if len(str(error)) <= MAX_MESSAGE_LENGTH else f"too long a message: {str(error)[:70]!r}"
        except Exception as error:
            stack_frame = traceback.extract_tb(error.__traceback__)[-1]
            outcome = (
                f"{type(error).__name__} at {Path(stack_frame.filename).name}:{stack_frame.lineno}: "
                f"{str(error)[:100]!r}"
            )
        results.put((outcome, time.process_time() - started))


def collect_outcomes(name: str, seeds: range, directory: Path) -> list[tuple[str, float]]:
    context, outcomes = multiprocessing.get_context("fork"), []
    while len(outcomes) < len(seeds):
        results = context.SimpleQueue()
        child = context.Process(target=run_cases, args=(name, seeds[len(outcomes) :], directory, results))
        child.start()
        while child.is_alive() or not results.empty():
            if results.empty():
                time.sleep(0.01)
            else:
                outcomes.append(results.get())
        if child.exitcode:
            outcomes.append((f"killed by {signal.Signals(-child.exitcode).name}", 0.0))
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", default=list(READERS))
    parser.add_argument("--cases", type=int, default=5000)
    parser.add_argument("--first", type=int, default=0)
    options, failed = parser.parse_args(), False
    seeds = range(options.first, options.first + options.cases)
    with tempfile.TemporaryDirectory() as directory:
        for name in options.readers:
            # Kernels are compiled before the limits apply.
            for seed in range(5):
                with suppress(FogtownError):
                    READERS[name](Random(seed), Path(directory), 1000)
            outcomes = collect_outcomes(name, seeds, Path(directory))
            seconds, slowest = max(zip((seconds for _, seconds in outcomes), seeds, strict=True))
            print(f"{name}: the slowest case, {slowest}, took {seconds:.2f} s")
            for outcome, count in Counter(outcome for outcome, _ in outcomes).most_common():
                cases = [
                    seed for seed, (case_outcome, _) in zip(seeds, outcomes, strict=True) if case_outcome == outcome
                ]
                is_fault = outcome not in ("accepted", "refused")
                print(f"{count:7} {outcome}", cases[:20] if is_fault else "", flush=True)
                failed |= is_fault
    sys.exit(failed)


if __name__ == "__main__":
    main()
