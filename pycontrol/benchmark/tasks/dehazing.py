"""Score dehazed images against the clear images."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from dataset_spec.errors import FogtownError
from pycontrol.benchmark.sources.cases import Sample, Source, convert_to_uint8
from pycontrol.benchmark.tasks.image_metrics import SSIM_WINDOW, ReferenceImage
from pycontrol.benchmark.tasks.task import (
    DistanceBands,
    InvalidPredictionError,
    Metric,
    ScoreRecord,
    Task,
    read_npy,
    validate_array,
)
from pycontrol.dehaze import METHODS, DehazeResult, dehaze
from pycontrol.dehaze.api import validate_airlight
from pycontrol.dehaze.files import get_transmission_path
from pycontrol.util.image_files import IMAGE_SUFFIXES, convert_to_rgb, read_rgb_image

_MAX_PSNR_DB = 100


@dataclass(frozen=True)
class DehazingTask(Task):
    airlight: Any = None  # True selects the dataset's recorded airlight
    with_sky: bool = False

    name = "dehazing"
    title = "Dehazing"
    metrics = (
        Metric("mad", "MAD", "lowest", 3),
        Metric("msd", "MSD", "zero", 3),
        Metric("psnr", "PSNR (dB)", "highest", 2),
        Metric("ssim", "SSIM", "highest", 3),
        Metric("ciede2000", "CIEDE2000", "lowest", 2),
        Metric("transmission_mad", "Transmission MAD", "lowest", 3),
    )
    suffixes = (*IMAGE_SUFFIXES, ".npy")
    built_in_methods: ClassVar[Mapping[str, str]] = {name: method.summary for name, method in METHODS.items()}
    default_methods: ClassVar[Sequence[str]] = [name for name, method in METHODS.items() if not method.variant]

    def __post_init__(self) -> None:
        if self.airlight is not True:
            validate_airlight(self.airlight)

    def describe_protocol(self, source: Source) -> list[str]:
        airlight = "the true airlight" if self.airlight is True else f"the airlight {self.airlight}"
        return [
            f"Results are rounded to 8 bits and compared with the clear image "
            f"{'over every pixel' if self.with_sky else source.mask_description}, on stored sRGB values in 0..1.",
            "MAD is the mean of |clear - result| and MSD the mean of clear - result, so leftover haze is negative.",
            f"PSNR is capped at {_MAX_PSNR_DB} dB. SSIM uses a uniform {SSIM_WINDOW}x{SSIM_WINDOW} window on each "
            "channel, without the image's border. CIEDE2000 is under D65.",
            "Transmission MAD is against the true transmission, where there is one, as the method gives it.",
            "Scores are means over images; those by distance are means over pixels.",
            "Methods estimate their own airlight."
            if self.airlight is None
            else f"Built-in methods that use an airlight were given {airlight}.",
        ]

    def bind_built_in_method(self, method: str, sample: Sample) -> Callable[[], Any]:
        airlight = sample.load_ground_truth().airlight if self.airlight is True else self.airlight
        if self.airlight is True and airlight is None:
            raise FogtownError("this dataset does not record its airlight; give --airlight R,G,B, or leave it out")
        return partial(dehaze, sample.load_image(), method, airlight=airlight)

    def list_prediction_files(self, path: Path) -> list[Path]:
        return [path, get_transmission_path(path)] if get_transmission_path(path).is_file() else [path]

    def read_prediction(self, path: Path) -> DehazeResult:
        image, *transmission = (
            read_npy(file_path) if file_path.suffix.lower() == ".npy" else read_rgb_image(file_path)
            for file_path in self.list_prediction_files(path)
        )
        return DehazeResult(image, *(codes / np.float32(np.iinfo(codes.dtype).max) for codes in transmission))

    def validate_prediction(self, prediction: Any, sample: Sample) -> DehazeResult:
        if not isinstance(prediction, DehazeResult):
            prediction = (
                DehazeResult(*prediction[:2])
                if isinstance(prediction, tuple) and prediction
                else DehazeResult(prediction)
            )
        shape = sample.load_image().shape
        image, transmission = validate_array(prediction.image, shape, shape[:2]), prediction.transmission
        if image.dtype.kind == "f":
            if np.median(image) > 1.5:
                raise InvalidPredictionError(f"holds floats up to {image.max():g}; give floats in 0..1, or uint8")
            image = np.rint(255 * image.astype(np.float32).clip(0, 1)).astype(np.uint8)
        elif image.dtype not in (np.uint8, np.uint16):
            raise InvalidPredictionError(f"is {image.dtype}; give uint8, uint16, or floats in 0..1")
        if transmission is not None:
            transmission = validate_array(transmission, shape[:2], shape)
        return DehazeResult(convert_to_uint8(convert_to_rgb(image)), transmission)

    def create_scorer(self, sample: Sample) -> Callable[[DehazeResult], ScoreRecord]:
        truth, margin = sample.load_ground_truth(), SSIM_WINDOW // 2
        evaluation_mask, interior_mask = truth.evaluation_mask | self.with_sky, np.zeros_like(truth.evaluation_mask)
        interior_mask[margin:-margin, margin:-margin] = True
        reference, bands = ReferenceImage(truth.clear), DistanceBands(evaluation_mask, truth.distance)
        interior_bands = DistanceBands(evaluation_mask & interior_mask, truth.distance)

        def score_prediction(result: DehazeResult) -> ScoreRecord:
            ratios: ScoreRecord = {}
            error_maps = reference.compute_error_maps(result.image)
            if truth.transmission is not None and result.transmission is not None:
                error = np.abs(np.atleast_3d(truth.transmission) - np.atleast_3d(result.transmission))
                error_maps["transmission_mad"] = error[..., 0] if error.shape[2] == 1 else error.mean(axis=2)
            for key, values in error_maps.items():
                ratios |= (interior_bands if key == "ssim" else bands).compute_ratios(key, values)
                total, pixel_count = ratios[key]
                ratios[key] = (total / pixel_count, 1) if pixel_count else (0, 0)
            mse, image_count = ratios["squared"]
            ratios["psnr"] = (-10 * math.log10(max(mse, 10 ** (-_MAX_PSNR_DB / 10))) * image_count, image_count)
            return {"ratios": {key: value for key, value in ratios.items() if not key.startswith("squared")}}

        return score_prediction

    def visualize_prediction(self, sample: Sample, prediction: DehazeResult | None) -> np.ndarray:
        return sample.load_ground_truth().clear if prediction is None else prediction.image
