"""How long the viewer's page takes in headless Chromium, with a hundred frames and with 100,000.

    python -m benchmarks.viewer DIR    (needs the dev extra, and chromium-headless-shell)

The large datasets are links to the frames of DIR's first sequence, over and over.
"""

import argparse
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.tiling import tile_dataset

_JUMPS = 20
_JUMP = """async (frame) => {
  const [field, clock, began] = [document.getElementById("frame"), document.getElementById("clock"), performance.now()];
  field.value = frame;
  field.dispatchEvent(new Event("change"));
  while (!clock.textContent.startsWith(`frame ${frame},`)) await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - began;
}"""


def time_page(page: Page, root: Path, sequence: str, frames: int) -> str:
    command = sys.executable, "-m", "pycontrol", "view", root, "--no-browser", "--sequence", sequence
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with page.expect_response("**/statistics.svg?*"):
                page.goto(re.findall(r"http\S+", server.stdout.readline())[0])
                page.get_by_text("frame 0,").wait_for()
                first_frame_s = time.perf_counter() - started
            statistics_s = time.perf_counter() - started
            jumps = [page.evaluate(_JUMP, frame) for frame in random.Random(0).sample(range(1, frames), _JUMPS)]
        finally:
            server.terminate()
    return (
        f"first frame {first_frame_s:.2f} s, statistics {statistics_s:.2f} s, a jump {statistics.median(jumps):.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    source = parser.parse_args().dataset.resolve()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium-headless-shell"), args=["--disable-gpu"]
        )
        for sequences, frames in (1, 100), (1000, 100), (1, 100_000):
            with tempfile.TemporaryDirectory() as directory, browser.new_page() as page:
                tile_dataset(source, Path(directory), sequences, frames, os.symlink)
                print(
                    f"{sequences:,} x {frames:,} frames:", time_page(page, Path(directory), f"s{sequences - 1}", frames)
                )


if __name__ == "__main__":
    main()
