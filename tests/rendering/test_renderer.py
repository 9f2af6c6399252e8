from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest

from dataset_spec.errors import FogtownError
from pycontrol.engines import open_engine
from tests.oracles.synthetic_scenes import ALL_OUTPUTS, Street, make_renderer


class CountingEngine:
    def __init__(self, scene, failures=0, threads=1):
        self._engine, self._failures, self.calls = open_engine("builtin", scene, "draft"), failures, []
        self._barrier = Barrier(threads, timeout=120)

    def capture_frame(self, state):
        self.calls.append("capture")
        # The first captures wait for each other, so that all threads are in the renderer at once.
        if len(self.calls) <= self._barrier.parties:
            self._barrier.wait()
        if len(self.calls) <= self._failures:
            raise RuntimeError("lost the engine")
        return self._engine.capture_frame(state)

    def capture_depth(self, state):
        self.calls.append("depth")
        return self._engine.capture_depth(state)


@pytest.mark.parametrize(("threads", "max_depth_calls"), [(1, 2), (3, 6)])
def test_flow_captures_each_frame_once_and_a_frame_alone_is_the_same(threads, max_depth_calls):
    street = Street()
    engine = CountingEngine(street.scene, threads=threads)
    with ThreadPoolExecutor(threads) as pool:
        shots = list(
            pool.map(
                make_renderer(street, ["flow", "objects"], engine, sequences=[{"frames": 8}]).render_shot, range(8)
            )
        )
    call_counts = Counter(engine.calls)
    assert call_counts["capture"] == 8
    # Frames -1 and 8 need only depth. A thread may also request that of frames 3 to 6 before another captures them.
    assert 2 <= call_counts["depth"] <= max_depth_calls
    for index in (0, 3, 7):
        isolated_shot = make_renderer(street, ["flow", "objects"], quality="draft").render_shot(index)
        assert isolated_shot.objects == shots[index].objects and np.array_equal(isolated_shot.rgb, shots[index].rgb)
        assert all(np.array_equal(image, shots[index].labels[name]) for name, image in isolated_shot.labels.items())


def test_a_failed_capture_is_not_cached():
    street = Street()
    renderer = make_renderer(street, ["flow"], CountingEngine(street.scene, failures=1))
    with pytest.raises(RuntimeError, match="lost the engine"):
        renderer.render_shot(0)
    assert renderer.render_shot(0).flow_valid.any()


@pytest.mark.parametrize("output", ALL_OUTPUTS)
def test_each_output_works_alone_and_absent_outputs_raise_with_a_remedy(output):
    shot = make_renderer(Street(), [output], quality="draft").render_shot(0)
    for other in ALL_OUTPUTS:
        field = "disparity" if other == "stereo" else other
        if other == output:
            assert len(getattr(shot, field))
        else:
            with pytest.raises(FogtownError, match=f"add '{other}' to outputs"):
                getattr(shot, field)


def test_noise_differs_between_frames_and_between_the_cameras_of_a_pair():
    renderer = make_renderer(Street(), ["stereo"], quality="draft", effects={"noise": 0.05})
    views = renderer.render_shot(0), renderer.render_shot(0).right, renderer.render_shot(1), renderer.render_shot(0)
    first, right, second, repeated = (view.fog(0.01).image for view in views)
    assert np.array_equal(first, repeated)
    assert np.mean(first == right) < 0.2 and np.mean(first == second) < 0.2


@pytest.mark.parametrize(("fps", "is_valid"), [(10, True), (0.2, False)])
def test_backward_flow_is_invalid_if_the_previous_frame_precedes_the_simulation(fps, is_valid):
    shot = make_renderer(Street(), ["flow"], sequences=[{"fps": fps}]).render_shot(0)
    assert shot.flow_backward_valid.any() == is_valid
