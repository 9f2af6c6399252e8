"""Inject kills, disk faults and corruption into `fogtown generate`, and compare each result with a fault-free run.

The full and read-only disks are small tmpfs mounts, so it needs a mount namespace of its own. From the repository's
root, on Linux: unshare --map-root-user --mount python -m benchmarks.faults [kills | disks | damage]... [--kills N]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random

RECIPE = """
quality: draft
camera: {width: 160, height: 90}
outputs: [semantic]
sequences:
  - {name: first, city: residential, frames: 150, traffic: {vehicles: 0.2, pedestrians: 0.05}}
  - {name: second, city: residential, frames: 150, traffic: {vehicles: 0.2, pedestrians: 0.05}, hour: 21}
"""


def read_tree(root: Path) -> dict[Path, bytes]:
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


class Trial:
    def __init__(self, directory: Path) -> None:
        self.directory, self.cache, self.rng = directory, directory / "cache", Random(0)
        (directory / "recipe.yaml").write_text(RECIPE)
        (directory / "tmp").mkdir()
        self.run_to_exit(directory / "fault-free", workers=1)
        self.expected = read_tree(directory / "fault-free")

    def start_run(self, root: Path, workers: int = 3, cache: Path | None = None) -> subprocess.Popen[str]:
        command = [sys.executable, "-m", "pycontrol", "generate", self.directory / "recipe.yaml", "-o", root]
        settings = {"FOGTOWN_CACHE": str(cache or self.cache), "TMPDIR": str(self.directory / "tmp")}
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen([*command, f"--workers={workers}"], env=os.environ | settings, **output)

    def run_to_exit(self, root: Path, status: int = 0, **settings) -> str:
        run = self.start_run(root, **settings)
        log = run.communicate()[0]
        assert run.returncode == status and "Traceback" not in log, log
        return log.splitlines()[-1]

    def assert_files_complete(self, root: Path) -> None:
        for name, content in read_tree(root).items():
            assert name.name[0] == "." or "chunks" in name.parts or content == self.expected[name], name

    def resume_and_compare(self, root: Path, fault_description: str, **settings) -> None:
        self.run_to_exit(root, **settings)
        actual = read_tree(root)
        assert actual == self.expected, [
            name for name in actual | self.expected if actual.get(name) != self.expected.get(name)
        ]
        print(f"Equal to a fault-free run after {fault_description}", flush=True)


def inject_kills(trial: Trial, count: int) -> None:
    """A third of the kills occur during start-up, the rest just after a random number of frames is written."""
    root, kill_phases, dataset_count = trial.directory / "killed", Counter(), 1

    def count_frames() -> int:
        return len(list(root.glob("*/rgb/0*.png")))

    while kill_phases.total() < count:
        before = count_frames()
        with trial.start_run(root) as run:
            if trial.rng.random() < 1 / 3:
                time.sleep(trial.rng.uniform(0, 12))
            else:
                target = before + trial.rng.randint(1, 25)
                while run.poll() is None and count_frames() < target:
                    time.sleep(0.005)
                time.sleep(trial.rng.uniform(0, 0.05))
            run.kill()
        trial.assert_files_complete(root)
        if run.returncode == 0:
            trial.resume_and_compare(root, f"{kill_phases.total()} kills")
            shutil.rmtree(root)
            dataset_count += 1
        else:
            assert run.returncode < 0, run.returncode
            kill_phases["while writing" if count_frames() > before else "before the first frame"] += 1
    trial.resume_and_compare(root, f"{count} kills of {dataset_count} datasets: {dict(kill_phases)}")


def mount_tmpfs(directory: Path, options: str) -> None:
    subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", directory], check=True)


@contextmanager
def mount_small_disk(directory: Path, size: str) -> Iterator[Path]:
    directory.mkdir()
    mount_tmpfs(directory, f"size={size}")
    try:
        yield directory
    finally:
        subprocess.run(["umount", "--lazy", directory], check=True)


def inject_disk_faults(trial: Trial) -> None:
    with mount_small_disk(trial.directory / "disk", "200m") as disk:
        root = disk / "out"
        mount_tmpfs(disk, "remount,ro")
        print("Read-only from the start:", trial.run_to_exit(root, status=2))
        mount_tmpfs(disk, "remount,rw")
        with trial.start_run(root) as run:
            while run.poll() is None and not (root / "first/rgb/000020.png").exists():
                time.sleep(0.005)
            subprocess.run(["dd", "if=/dev/zero", f"of={disk}/filler", "bs=64k"], capture_output=True)
            log = run.communicate()[0]
        assert run.returncode == 2 and "Traceback" not in log, log
        print("Filled during the run:", log.splitlines()[-1])
        trial.assert_files_complete(root)
        print("Still full:", trial.run_to_exit(root, status=2))
        (disk / "filler").unlink()
        mount_tmpfs(disk, "remount,ro")
        print("Read-only when resumed:", trial.run_to_exit(root, status=2))
        mount_tmpfs(disk, "remount,rw")
        trial.resume_and_compare(root, "a full and a read-only disk")
        mount_tmpfs(disk, "remount,ro")
        trial.resume_and_compare(root, "a run on the finished dataset, read-only")
    with mount_small_disk(trial.directory / "small cache", "64k") as cache:
        trial.resume_and_compare(trial.directory / "uncached", "a full cache", cache=cache)


def inject_corruption(trial: Trial) -> None:
    root = shutil.copytree(trial.directory / "fault-free", trial.directory / "damaged")
    cached = [*trial.cache.rglob("*.kernel"), *trial.cache.rglob("*.city")]
    frames = trial.rng.sample(sorted(root.glob("*/**/0*.*")), 40)
    records = trial.rng.sample(sorted(root.glob("*/chunks/0*.json")), 3)
    # In this order each file is newer than its record, as after a real edit.
    for path in dict.fromkeys([*cached, *records, *frames]):
        content = bytearray(path.read_bytes())
        offset = trial.rng.randrange(len(content))
        flipped = content[:offset] + bytes([content[offset] ^ 16]) + content[offset + 1 :]
        path.write_bytes(trial.rng.choice((flipped, flipped, content[:offset], bytes(len(content)))))
    trial.resume_and_compare(
        root, f"damage to {len(cached)} cached kernels and cities, {len(frames)} files and {len(records)} records"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", default=["damage", "disks", "kills"])
    parser.add_argument("--kills", type=int, default=50)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        trial = Trial(Path(directory))
        for fault in options.faults:
            {
                "kills": lambda trial: inject_kills(trial, options.kills),
                "disks": inject_disk_faults,
                "damage": inject_corruption,
            }[fault](trial)


if __name__ == "__main__":
    main()
