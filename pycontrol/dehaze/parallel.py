"""Process images in parallel. NumPy, OpenCV and the kernels release the GIL, so threads are enough."""

from collections.abc import Callable, Iterable, Iterator

import cv2

from pycontrol.util.parallel import map_parallel


def map_without_opencv_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None
) -> Iterator[Result]:
    """Map in parallel with OpenCV's thread pool off: it would contend with the workers and distort the timings."""
    previous_thread_count = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield from map_parallel(function, items, workers)
    finally:
        cv2.setNumThreads(previous_thread_count)
