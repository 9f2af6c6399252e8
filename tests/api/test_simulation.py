import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from dataset_spec.classes import Label
from pycontrol import FogtownError, Simulation
from pycontrol.scene.transforms import look_at

ROOT = Path(__file__).parents[2]
NO_TRAFFIC = {"vehicles": 0, "pedestrians": 0}


@pytest.mark.parametrize(
    ("call", "expected_message"),
    [
        (lambda: Simulation("downtwon"), "city.*downtown"),
        (lambda: Simulation(sead=3), "sead.*seed"),
        (lambda: Simulation(camera={"width": -1}), "camera.width"),
        (lambda: Simulation(outputs=["flo"]), "outputs.*flow"),
        (lambda: Simulation(threads=0), "threads"),
        (lambda: Simulation.from_recipe("demo", "nowhere"), "nowhere"),
        (lambda: Simulation.from_recipe("demo", seed=3), "seed.*overrides"),
        (lambda: Simulation().place("horse", (0, 0)), "kind"),
        (lambda: Simulation().place("bus", np.array([0, np.nan])), "position"),
        (lambda: Simulation().place("bus", (0, 0), heading=90), "heading.*heading_deg"),
        (lambda: Simulation().set_camera((0, 0), (1, 1, 1)), "position"),
        (lambda: Simulation().set_camera((0, 0, 2)), "look_at"),
        (lambda: Simulation().set_trajectory("fly"), "trajectory"),
        (lambda: Simulation().step("soon"), "seconds"),
        (lambda: Simulation().step(-1), "seconds"),
        (lambda: Simulation().capture(np.eye(3)), "world_from_camera"),
        (lambda: Simulation().capture(np.diag([1, 1, -1, 1])), "world_from_camera"),
    ],
)
def test_invalid_arguments_are_named_in_the_error(call, expected_message):
    with pytest.raises(FogtownError, match=expected_message):
        call()


def test_a_placed_car_follows_its_position_heading_and_speed():
    with Simulation(
        outputs=["objects"], traffic=NO_TRAFFIC, quality="draft", camera={"width": 160, "height": 90}
    ) as simulation:
        eye, forward = simulation.world_from_camera[:3, 3], simulation.world_from_camera[:3, 2]
        heading = np.arctan2(forward[1], forward[0])
        direction = np.array([np.cos(heading), np.sin(heading), 0])
        simulation.set_camera(eye, yaw_deg=np.degrees(heading))
        simulation.place("sedan", (eye + 8 * direction)[:2], heading_deg=np.degrees(heading), speed_m_s=0.5)
        # The second step goes past what was first simulated.
        for seconds, time_s in ((None, 0.1), (11.95, 12.05), (-10.05, 2)):
            simulation.step(seconds)
            shot = simulation.capture()
            # All other cars are parked.
            (car,) = (record for record in shot.objects if any(record.velocity))
            assert simulation.time_s == shot.time_s == pytest.approx(time_s) and car.label == Label.CAR
            np.testing.assert_allclose(car.box_3d.centre[:2], (eye + (8 + time_s / 2) * direction)[:2], atol=0.1)
            np.testing.assert_allclose(car.velocity, direction / 2, atol=0.02)
            np.testing.assert_allclose(shot.world_from_camera, look_at(eye, eye + direction), atol=1e-6)
        roof = np.add(car.box_3d.centre, (0, 0, car.box_3d.size[2] / 2))
        assert simulation.capture(look_at(np.add(roof, (0, 0, 2)), roof)).depth[45, 80] == pytest.approx(2, abs=0.1)


def test_the_pedestrian_example_prints_the_expected_contrast(capsys):
    runpy.run_path(str(ROOT / "examples/pedestrian_in_fog.py"))
    assert float(capsys.readouterr().out.split()[-1]) == pytest.approx(0.05 ** (12 / 40), abs=0.02)


def test_the_flow_example_halves_the_warping_error(capsys):
    runpy.run_path(str(ROOT / "examples/warp_by_flow.py"))
    before, after = map(float, re.findall(r"\d+\.\d", capsys.readouterr().out))
    assert after < before / 2


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, pycontrol; sys.exit(bool({'numpy', 'numba', 'pydantic'} & sys.modules.keys()))"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
