"""Plan, resume and open a dataset of a million frames, without rendering them.

One sequence of tiny frames is rendered, and its files are hard-linked into all the others. There are as many
directories, names and records as in a real dataset, though the system has fewer inodes to look up.

Run from the repository's root: python -m benchmarks.large_datasets [--sequences N]
"""

import argparse
import os
import pickle
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

from dataset_spec import open_dataset
from dataset_spec.layout import MANIFEST
from dataset_spec.manifest import read_manifest
from dataset_spec.recipe import Recipe
from pycontrol.pipeline import session
from pycontrol.pipeline.cluster.work_queue import WorkQueue
from pycontrol.pipeline.generate import generate_dataset
from pycontrol.pipeline.plan import SequencePlan, Shard, plan_sequences
from tests.oracles.synthetic_scenes import build_street_world

FRAMES = 200


def make_recipe(count: int) -> Recipe:
    draw = {"count": count, "city": ["downtown", "residential", "waterfront"], "hour": [7, 17], "vehicles": [0.3, 1.5]}
    sequences = [{"name": "town", "frames": FRAMES, "draw": draw}]
    return Recipe.model_validate({"quality": "draft", "camera": {"width": 16, "height": 9}, "sequences": sequences})


def time_job(title: str, job: Callable[[], Any]) -> Any:
    started, cpu_started = time.perf_counter(), time.process_time()
    result = job()
    seconds, cpu_s = time.perf_counter() - started, time.process_time() - cpu_started
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"{title:44}{seconds:8.3f} s{cpu_s:8.3f} CPU-s    peak so far {peak_mb:.0f} MB", flush=True)
    return result


def distribute_tasks(plans: list[SequencePlan], workers: int) -> None:
    backlog = WorkQueue(plans)
    while backlog:
        for worker in range(workers):
            backlog.take_batch(str(worker), 4, workers)


def link_frames(root: Path, recipe: Recipe) -> None:
    with patch.object(session, "build_world", build_street_world):
        generate_dataset(make_recipe(1), root)
    (root / MANIFEST).write_bytes(read_manifest(root).model_copy(update={"recipe": recipe}).to_bytes())
    first = root / recipe.sequences[0].name
    listing = [(Path(directory).relative_to(first), names) for directory, _, names in os.walk(first)]
    for sequence in recipe.sequences[1:]:
        for part, names in listing:
            (directory := root / sequence.name / part).mkdir()
            for name in names:
                os.link(f"{first}/{part}/{name}", f"{directory}/{name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sequences", type=int, default=5000)
    count = parser.parse_args().sequences
    make_recipe(1)
    recipe = time_job(f"Load a recipe of {count * FRAMES:,} frames", lambda: make_recipe(count))
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        plans = time_job(
            "Plan it in an empty directory", lambda: plan_sequences(root, recipe, recipe.sequences, Shard())
        )
        time_job("Distribute it among 100 workers", lambda: distribute_tasks(plans, 100))
        time_job("(link the files)", lambda: link_frames(root, recipe))
        print(f"{MANIFEST} has {(root / MANIFEST).stat().st_size:,} bytes")
        dataset = time_job("Open it", lambda: open_dataset(root))
        time_job("Read its last frame", lambda: dataset[-1].rgb)
        time_job("Pickle and unpickle the reader", lambda: pickle.loads(pickle.dumps(dataset)))
        time_job("Resume one shard of 100", lambda: generate_dataset(recipe, root, shard=Shard(7, 100)))
        (root / recipe.sequences[count // 2].name / "depth/000100.tiff").unlink()
        with patch.object(session, "build_world", build_street_world):
            summary = time_job("Resume it all, and remake one lost frame", lambda: generate_dataset(recipe, root))
        assert summary.rendered == 1


if __name__ == "__main__":
    main()
