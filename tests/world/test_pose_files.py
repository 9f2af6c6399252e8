"""Pose files, with evo as the independent reader and writer."""

import numpy as np
import pytest
import shapely
from evo.core.trajectory import PoseTrajectory3D
from evo.tools import file_interface
from scipy.spatial.transform import Rotation

from dataset_spec.errors import FogtownError
from pycontrol.world.motion import ScriptedMotion
from pycontrol.world.trajectories.pose_files import format_poses, read_poses
from pycontrol.world.trajectories.poses import compose_poses
from tests.oracles.streets import FlatCity

TIMES = np.arange(21) / 4
POSES = compose_poses(np.random.default_rng(0).uniform(-300, 300, (21, 3)), Rotation.random(21, 1).as_matrix())
CSV = "time_s,x,y,z,yaw_deg\n0,1.5,-2,3,90\n0.5,1.5,4,3,90\n"


@pytest.fixture
def path_factory(network_factory, recipe_factory, tmp_path):
    def load_path(text, frames=2, fps=2, **trajectory):
        (tmp_path / "poses.txt").write_text(text, "utf-8")
        recipe = recipe_factory(trajectory={"file": tmp_path / "poses.txt", **trajectory}, frames=frames, fps=fps)
        return ScriptedMotion(recipe, recipe.sequences[0], FlatCity(network_factory("residential", 12))).camera

    return load_path


def test_evo_reads_exported_pose_files(tmp_path):
    for name in ("tum", "kitti"):
        (tmp_path / name).write_text(format_poses(TIMES, POSES, name))
    tum = file_interface.read_tum_trajectory_file(tmp_path / "tum")
    kitti = file_interface.read_kitti_poses_file(tmp_path / "kitti")
    assert tum.check()[0] and kitti.check()[0]
    assert tum.timestamps == pytest.approx(TIMES) and np.array(tum.poses_se3) == pytest.approx(POSES, abs=1e-7)
    assert POSES[0] @ np.array(kitti.poses_se3) == pytest.approx(POSES, abs=1e-7)


def test_pose_files_written_by_evo_are_read(tmp_path):
    trajectory = PoseTrajectory3D(poses_se3=list(POSES), timestamps=TIMES + 1305031098.5)
    file_interface.write_tum_trajectory_file(tmp_path / "tum", trajectory)
    file_interface.write_kitti_poses_file(tmp_path / "kitti", trajectory)
    (times, tum), (no_times, kitti) = (read_poses((tmp_path / name).read_text(), name) for name in ("tum", "kitti"))
    assert times == pytest.approx(TIMES, abs=1e-6) and no_times is None
    assert tum == pytest.approx(POSES) and kitti == pytest.approx(POSES)


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeffMy drive\r\n\r\n" + CSV.upper().replace("\n", "\r\n\r\n"),
        CSV.replace(",", ";").replace(".", ","),
        CSV.replace(",", "\t").replace("-", "−"),
        "# time_ms x y z yaw_rad\n1000 1.5 -2 3 1.57079633\n1500 1.5 4 3 1.57079633\n",
        "x [cm],y [cm],z [cm],note\n150,-200,300,start\n150,400,300,end\n",
        "#timestamp [ns],p_RS_R_x [m],p_RS_R_y [m],p_RS_R_z [m],q_RS_w [],q_RS_x [],q_RS_y [],q_RS_z []\n"
        "1403636580000000000,1.5,-2,3,0.70710678,-0.70710678,0,0\n"
        "1403636580500000000,1.5,4,3,0.70710678,-0.70710678,0,0\n",
    ],
)
def test_csv_dialects_and_units_give_the_same_path(path_factory, text):
    pose = path_factory(text, origin="world")(np.array([0.25]))[0]
    assert pose[:3] == pytest.approx(np.array([(1, 0, 0, 1.5), (0, 0, 1, 1), (0, -1, 0, 3)]), abs=1e-6)


def test_a_file_without_times_has_one_pose_per_frame(path_factory):
    path = path_factory(format_poses(TIMES, POSES, "kitti"), frames=21, fps=7, origin="world")
    assert POSES[0] @ path(np.arange(21) / 7) == pytest.approx(POSES, abs=1e-6)


def test_street_origin_puts_the_first_pose_upright_on_a_lane(path_factory, network_factory):
    poses = path_factory(format_poses(TIMES, POSES, "tum"), mount={"height_m": 1.7})(TIMES)
    assert poses[0, 2] == pytest.approx((0, -1, 0, 1.7))
    lanes = [
        lane for street in network_factory("residential", 12).streets for lane in street.lanes if lane.use == "drive"
    ]
    assert min(shapely.LineString(lane.centre).distance(shapely.Point(poses[0, :2, 3])) for lane in lanes) < 0.01
    assert np.linalg.inv(poses[0]) @ poses == pytest.approx(np.linalg.inv(POSES[0]) @ POSES, abs=1e-5)


@pytest.mark.parametrize(("axes", "forward"), [("optical", (0, 0, 1)), ("body", (1, 0, 0)), ("opengl", (0, 0, -1))])
def test_axes_option_sets_the_forward_direction(axes, forward):
    assert read_poses("0 0 0 0 0 0 0 1", "file", axes)[1][0, :3, 2] == pytest.approx(forward)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no poses"),
        ("1 2 3 4 5\n", "line 1 has 5 values"),
        ("0 0 0 0 0 0 0 1\n0 0 0 0 0 0 0 1\n", "line 2: the time is not later"),
        ("0 0 0 0 1 2 3 4\n", "not a unit quaternion"),
        (CSV.replace("4,3", "nan,3"), "line 3: y is 'nan'"),
        (CSV.replace("\n0,", "\n#DIV/0!,"), "line 2: time is '#DIV/0!'"),
        (CSV.replace("yaw_deg", "yaw"), "too large for radians"),
        (CSV.replace("0.5", "0.4"), "has poses for 1 frames"),
        (CSV.replace("0.5", "0e99999999999999999999"), "line 3: time is '0e9999"),
        pytest.param(CSV.replace("0.5", "1" * 9000 + "x"), "line 3: time is '111", id="long number"),
        pytest.param(CSV + "1" * 10_001, "line 4 is longer than the limit", id="long line"),
        pytest.param("# remark\n" * 1001 + CSV, "no poses in its first 1,000 lines", id="long title"),
    ],
)
def test_invalid_files_are_rejected_with_the_line_number(path_factory, text, message):
    with pytest.raises(FogtownError, match=rf"poses\.txt.*{message}"):
        path_factory(text)


@pytest.mark.parametrize(("frames", "fps"), [(2, 2), (4, 7), (1, 1)])
def test_motion_continues_for_one_frame_beyond_each_end(path_factory, frames, fps):
    path = path_factory("time_s,x,y,z,yaw_deg\n0,0,0,3,0\n0.5,6,0,3,10\n", frames, fps, origin="world")
    times = np.array([-1, frames]) / fps
    poses = path(times)
    assert poses[:, 0, 3] == pytest.approx(12 * times)
    assert np.degrees(np.arctan2(poses[:, 1, 2], poses[:, 0, 2])) == pytest.approx(20 * times)


def test_street_origin_selects_a_lane_on_which_the_path_stays(network_factory, recipe_factory, tmp_path):
    (tmp_path / "poses.txt").write_text("".join(f"1 0 0 0 0 1 0 0 0 0 1 {3 * index}\n" for index in range(40)))
    network, recipe = (
        network_factory("downtown", 3, "europe"),
        recipe_factory(trajectory={"file": tmp_path / "poses.txt"}),
    )
    positions = ScriptedMotion(recipe, recipe.sequences[0], FlatCity(network)).camera(np.arange(40.0))[:, :2, 3]
    lanes = [lane for street in network.streets for lane in street.lanes if lane.use == "drive"]
    road = shapely.union_all(
        [shapely.LineString(lane.centre).buffer(2) for lane in lanes]
        + [
            shapely.make_valid(shapely.Polygon(junction.outline))
            for junction in network.junctions
            if len(junction.outline) > 2
        ]
    )
    assert shapely.contains_xy(road, *positions.T).all()
