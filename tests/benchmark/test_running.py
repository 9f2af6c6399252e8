"""Users' methods, sampling, intervals and resuming, on pairs whose scores are known."""

import os

import numpy as np
import pytest
from PIL import Image
from scipy import stats

from dataset_spec.errors import FogtownError
from pycontrol.benchmark.results import Bootstrap
from pycontrol.benchmark.sources.cases import Case
from pycontrol.benchmark.tasks import create_task
from pycontrol.util.progress import Progress


def get_score_in_codes(results, method, condition, metric="mad"):
    return pytest.approx(255 * results.score(method, condition, metric).value, abs=1e-3)


class CountingProgress(Progress):
    def set_total(self, count, unit=""):
        self.count = count


def test_scores_by_condition_and_pooled(pairs_directory, run_benchmark):
    results = run_benchmark(pairs_directory, {"darker": lambda image: image - 10, "as it is": "none"})
    assert list(results.methods) == ["darker", "as it is"]
    assert [get_score_in_codes(results, "as it is", condition) for condition in ("thin", "thick", "all weather")] == [
        25,
        50,
        37.5,
    ]
    assert get_score_in_codes(results, "darker", "thin", "msd") == -15
    thin = results.score("as it is", "thin", "mad")
    assert 10 / 255 < thin.low < thin.value < thin.high < 40 / 255 and thin.images == 4


def test_frames_and_conditions_can_be_selected(pairs_directory, run_benchmark):
    results = run_benchmark(pairs_directory, "none", frames=2, conditions=["Thin"])
    assert results.conditions == ["thin"] and get_score_in_codes(results, "none", "thin") == 30
    assert run_benchmark(pairs_directory, "none", frames=1).score("none", "thin", "mad").low is None


def test_function_may_modify_input_and_return_any_supported_dtype(pairs_directory, run_benchmark):
    def darken_in_place(image):
        image -= 10
        return image

    methods = {
        "a": darken_in_place,
        "b": lambda image: (image - 10) / 255,
        "c": lambda image: (image - 10) * np.uint16(257),
    }
    results = run_benchmark(pairs_directory, methods | {"none": "none"})
    assert [get_score_in_codes(results, name, "thin") for name in ("a", "b", "c", "none")] == [15, 15, 15, 25]


def test_functions_are_imported_from_files_and_modules(pairs_directory, run_benchmark, tmp_path):
    (tmp_path / "my_method.py").write_text("def run(image):\n    return image - 10\n")
    results = run_benchmark(pairs_directory, [f"mine={tmp_path}/my_method.py:run", "numpy:copy"])
    assert (get_score_in_codes(results, "mine", "thin"), get_score_in_codes(results, "copy", "thin")) == (15, 25)


def test_results_directory_scores_equal_its_method(pairs_directory, run_benchmark, fogtown, tmp_path):
    fogtown("dehaze", pairs_directory / "hazy", "-o", tmp_path / "mine", "--method", "he09")
    results = run_benchmark(pairs_directory, ["he09", tmp_path / "mine"])
    assert results.score("mine", "thick", "ssim")[4:] == results.score("he09", "thick", "ssim")[4:]
    assert results.score("mine", "thick", "time_ms") is None and results.score("he09", "thick", "time_ms").value > 0
    (tmp_path / "mine/thin/2.png").unlink()
    with pytest.raises(FogtownError, match=r"lacks 1 of 8 results, such as thin/2\.png"):
        run_benchmark(pairs_directory, tmp_path / "mine")


def test_interrupted_run_resumes_from_cache(pairs_directory, run_benchmark):
    class InterruptingProgress(Progress):
        def add_completed(self, count):
            if next(completed_counts) == 4:
                raise KeyboardInterrupt

    completed_counts, progress = iter(range(1, 100)), CountingProgress()
    with pytest.raises(KeyboardInterrupt):
        run_benchmark(pairs_directory, "none", workers=1, progress=InterruptingProgress())
    results = run_benchmark(pairs_directory, "none", workers=3, progress=progress)
    assert progress.count == 4 and get_score_in_codes(results, "none", "all weather") == 37.5
    assert run_benchmark(pairs_directory, "none", progress=progress).scores == results.scores and progress.count == 0


def overwrite_keeping_size_and_mtime(path, write):
    status = path.stat()
    write(path)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert path.stat().st_size == status.st_size


@pytest.mark.parametrize("name", ["results/0.bmp", "pairs/clear/0.bmp"])
def test_a_file_with_the_same_size_and_mtime_is_scored_again(name, run_benchmark, save_image, tmp_path):
    for directory in ("results", "pairs/clear", "pairs/hazy"):
        save_image(tmp_path / directory / "0.bmp", np.zeros((20, 30, 3)))
    assert get_score_in_codes(run_benchmark(tmp_path / "pairs", tmp_path / "results"), "results", "hazy") == 0
    overwrite_keeping_size_and_mtime(tmp_path / name, lambda path: save_image(path, np.full((20, 30, 3), 40)))
    assert get_score_in_codes(run_benchmark(tmp_path / "pairs", tmp_path / "results"), "results", "hazy") == 40


def test_source_with_the_same_size_and_mtime_is_compiled_again(pairs_directory, run_benchmark, tmp_path):
    path, source = tmp_path / "my_method.py", "def run(image):\n    return image - {}\n"
    path.write_text(source.format(1))
    assert get_score_in_codes(run_benchmark(pairs_directory, f"{path}:run"), "run", "thin") == 24
    overwrite_keeping_size_and_mtime(path, lambda path: path.write_text(source.format(5)))
    assert get_score_in_codes(run_benchmark(pairs_directory, f"{path}:run"), "run", "thin") == 20


def test_weights_that_affect_one_image_change_a_functions_score(pairs_directory, run_benchmark):
    affected_image = np.asarray(Image.open(pairs_directory / "hazy/thin/1.png"))

    def method(image):
        return image - offset if np.array_equal(image, affected_image) else image

    for offset in (0, 20):
        assert get_score_in_codes(run_benchmark(pairs_directory, method), "method", "thin") == 25 - offset / 4


def test_cached_scores_are_invalidated_when_dependencies_change(pairs_directory, run_benchmark, save_image):
    before = run_benchmark(pairs_directory, "he09").score("he09", "thin", "mad")
    assert run_benchmark(pairs_directory, "he09", airlight=1).score("he09", "thin", "mad") != before
    progress = CountingProgress()
    run_benchmark(pairs_directory, "none")
    save_image(pairs_directory / "hazy/thin/3.png", Image.open(pairs_directory / "clear/3.png"))
    assert (
        get_score_in_codes(run_benchmark(pairs_directory, "none", progress=progress), "none", "thin") == 15
        and progress.count == 1
    )


@pytest.mark.parametrize(
    ("methods", "options", "message"),
    [
        ("he", {}, "or one of none, adaptive"),
        (["none", "None"], {}, "two methods are named"),
        ("gone.py:run", {}, "cannot load gone.py:run: FileNotFoundError"),
        ("numpy:pi", {}, "not a function"),
        (lambda image: 1 / 0, {}, r"test_running.py:\d+: ZeroDivisionError"),
        (lambda image: None, {}, "NoneType"),
        (lambda image: image[1:], {}, r"shape \(19, 30, 3\), not \(20, 30, 3\)"),
        (lambda image: image * 1.0, {}, "floats in 0..1"),
        (lambda image: image * np.nan, {}, "NaN"),
        ("none", {"conditions": ["fog"]}, "choose from thick, thin"),
        ("none", {"task": "depth"}, "no task 'depth'"),
        ("none", {"task": "flow"}, "only a fogtown dataset"),
        ("none", {"train_ids": True}, "--train-ids does not apply"),
        ("he09", {"airlight": True}, "does not record its airlight"),
        ("none", {"frames": 0}, "at least 1"),
    ],
)
def test_invalid_arguments_raise_descriptive_errors(methods, options, message, pairs_directory, run_benchmark):
    with pytest.raises(FogtownError, match=message):
        run_benchmark(pairs_directory, methods, **options)


def test_non_empty_output_directory_is_rejected_unmodified(pairs_directory, fogtown, directory_contents):
    before = directory_contents(pairs_directory)
    status, output = fogtown("benchmark", pairs_directory, "-o", pairs_directory)
    assert status == 2 and "holds other files" in output and directory_contents(pairs_directory) == before


def compute_interval(values, frames_per_sequence):
    cases = [Case(str(index), str(index // frames_per_sequence), "fog", (), (), None) for index in range(len(values))]
    case_records = [(case, {"ratios": {"mad": (value, 1)}}) for case, value in zip(cases, values, strict=True)]
    [score] = Bootstrap(cases).compute_scores(create_task("dehazing"), "method", "fog", case_records)
    return score.low, score.high


def test_intervals_agree_with_students_t():
    values = np.random.default_rng(2).normal(5, 1, 100)
    assert compute_interval(values, 1) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(), abs=0.025)


def test_repeating_a_frame_within_its_sequence_does_not_narrow_the_interval():
    values = np.random.default_rng(2).normal(5, 1, 8)
    assert compute_interval(values.repeat(50), 50) == pytest.approx(compute_interval(values, 1))


def test_a_higher_frame_rate_does_not_narrow_the_interval_of_one_sequence():
    values = np.random.default_rng(2).normal(5, 1, 10)
    assert compute_interval(values.repeat(50), 500) == pytest.approx(compute_interval(values, 10))
