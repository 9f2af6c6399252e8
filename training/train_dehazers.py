"""Train tang14, ren16 and idsl-like, and replace the weights in pycontrol/dehaze/trained.

pip install -e '.[train]'
fogtown generate training/scenes.yaml -o scenes
python training/train_dehazers.py scenes [--only ren16] [--steps 4000]

As in the papers, haze is mixed into the stored values. Every eighth frame is held out, for the printed errors.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from sklearn.ensemble import RandomForestRegressor
from torch import nn
from torch.nn import functional

from dataset_spec import open_dataset, optics, srgb
from pycontrol.dehaze.api import convert_to_planes
from pycontrol.dehaze.filters import downscale_image
from pycontrol.dehaze.methods import idsl_like, ren16, tang14
from pycontrol.dehaze.model import normalise_by_airlight
from pycontrol.dehaze.weights import WEIGHTS_DIRECTORY

Weights = dict[str, np.ndarray]
VISIBILITIES_M = (60, 1200)
rng = np.random.default_rng(0)


class TrainingFrame(NamedTuple):
    clear: np.ndarray
    distance: np.ndarray
    airlight: np.ndarray


def read_training_frames(directory: str) -> list[TrainingFrame]:
    samples = []
    for frame in open_dataset(directory):
        airlight = srgb.encode(next(iter(frame.weather.values())).airlight)
        samples.append(
            TrainingFrame(convert_to_planes(frame.rgb), optics.ray_length(frame.depth, frame.intrinsics), airlight)
        )
    return samples


def jitter_airlight(airlight: np.ndarray) -> np.ndarray:
    return (airlight * rng.uniform(0.9, 1.15) * rng.uniform(0.98, 1.02, 3)).clip(0, 1).astype(np.float32)


def add_haze(clear: np.ndarray, transmission: np.ndarray, airlight: np.ndarray) -> np.ndarray:
    return np.rint(255 * (clear * transmission + airlight[:, None, None] * (1 - transmission))) / 255


def sample_foggy_crop(
    samples: list[TrainingFrame], crop_size: int, downscale_factor: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The hazy image, its airlight and its transmission. The crop is `crop_size` pixels wide after downscaling."""
    sample = samples[rng.integers(len(samples))]
    top, left = (rng.integers(length - crop_size * downscale_factor + 1) for length in sample.distance.shape)
    window = np.s_[..., top : top + crop_size * downscale_factor, left : left + crop_size * downscale_factor]
    visibility = float(np.exp(rng.uniform(*np.log(VISIBILITIES_M))))
    transmission, airlight = (
        np.exp(-optics.compute_extinction(visibility) * sample.distance[window]),
        jitter_airlight(sample.airlight),
    )
    stacked = downscale_image(
        np.concatenate([add_haze(sample.clear[window], transmission, airlight), transmission[None]]), crop_size
    )
    stacked = stacked[..., :: rng.choice([-1, 1])]
    return stacked[:3], airlight, stacked[3]


def sample_forest_patches(samples: list[TrainingFrame], count: int) -> tuple[np.ndarray, np.ndarray]:
    """Non-sky patches, each with one random transmission and enough margin for the widest feature window."""
    crop_size, middle, features, targets = 19, slice(7, 7 + tang14.PATCH_SIZE), [], []
    for sample in samples:
        rows, columns = np.nonzero(np.isfinite(sample.distance[9:-9, 9:-9]))
        selection = rng.integers(len(rows), size=count // len(samples))
        crops = [
            sample.clear[:, y : y + crop_size, x : x + crop_size]
            for y, x in zip(rows[selection], columns[selection], strict=True)
        ]
        transmission, airlight = rng.uniform(0.1, 1, len(crops)).astype(np.float32), jitter_airlight(sample.airlight)
        strip = add_haze(np.concatenate(crops, axis=2), transmission.repeat(crop_size), airlight)
        maps = tang14.compute_feature_maps(normalise_by_airlight(strip, airlight)).reshape(
            -1, crop_size, len(crops), crop_size
        )
        features.append(tang14.sort_patch_features(maps[:, middle, :, middle].swapaxes(1, 2)))
        targets.append(transmission)
    return np.concatenate(features), np.concatenate(targets)


def train_forest(training: list[TrainingFrame], validation: list[TrainingFrame]) -> Weights:
    forest = RandomForestRegressor(
        24, max_depth=14, min_samples_leaf=10, max_features=1 / 3, max_samples=0.4, random_state=0
    ).fit(*sample_forest_patches(training, 50_000))
    trees = [estimator.tree_ for estimator in forest.estimators_]
    leaf = np.concatenate([tree.children_left < 0 for tree in trees])
    right_offsets = np.concatenate([tree.children_right - np.arange(tree.node_count) for tree in trees])
    values = [np.where(tree.children_left < 0, tree.value.ravel(), tree.threshold) for tree in trees]
    weights = {
        "roots": np.cumsum([0, *(tree.node_count for tree in trees[:-1])], dtype=np.int32),
        "feature": np.where(leaf, 0, np.concatenate([tree.feature for tree in trees])).astype(np.uint16),
        "value": np.concatenate(values).astype(np.float32),
        "right": np.where(leaf, 0, right_offsets).astype(np.uint16),
    }
    features, truth = sample_forest_patches(validation, 4000)
    predicted = tang14.predict_transmission(weights, features)
    # A threshold rounded to float32 can send a sample that ties with it the other way.
    assert np.abs(predicted - forest.predict(features)).mean() < 1e-3
    print(f"tang14: squared error {np.mean((predicted - truth) ** 2):.4f}")
    print(f"  the dark channel's is {np.mean((1 - features[:, 3 * tang14.PATCH_SIZE**2] - truth) ** 2):.4f}")
    return weights


class MultiScaleNetwork(nn.ModuleDict):
    def __init__(self) -> None:
        coarse = {"coarse1": (3, 5, 11), "coarse2": (5, 5, 9), "coarse3": (5, 10, 7), "coarse_head": (10, 1, 1)}
        fine = {"fine1": (3, 4, 7), "fine2": (5, 5, 5), "fine3": (5, 10, 3), "fine_head": (10, 1, 1)}
        super().__init__({name: nn.Conv2d(*shape, padding=shape[2] // 2) for name, shape in (coarse | fine).items()})

    def apply_blocks(self, planes: torch.Tensor, *names: str) -> torch.Tensor:
        for name in names:
            planes = functional.interpolate(functional.max_pool2d(self[name](planes), 2).relu(), scale_factor=2)
        return planes

    def forward(self, image: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        coarse = self["coarse_head"](self.apply_blocks(image, "coarse1", "coarse2", "coarse3")).sigmoid()
        fine_input = torch.cat([self.apply_blocks(image, "fine1"), coarse], dim=1)
        return coarse, self["fine_head"](self.apply_blocks(fine_input, "fine2", "fine3")).sigmoid()


def sample_network_batch(samples: list[TrainingFrame], count: int, crop_size: int) -> tuple[torch.Tensor, torch.Tensor]:
    crops = [sample_foggy_crop(samples, crop_size, tang14.SHORT_SIDE // ren16.SHORT_SIDE) for _ in range(count)]
    images = np.stack([ren16.normalise_input(image, airlight) for image, airlight, _ in crops])
    return torch.from_numpy(images), torch.from_numpy(np.stack([crop[2][None] for crop in crops]))


def train_network(training: list[TrainingFrame], validation: list[TrainingFrame], steps: int) -> Weights:
    network = MultiScaleNetwork().to(memory_format=torch.channels_last)
    optimiser = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        images, truth = sample_network_batch(training, 8, 80)
        optimiser.zero_grad()
        sum(functional.mse_loss(output, truth) for output in network(images)).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()
        schedule.step()
    weights = {name: np.ascontiguousarray(value) for name, value in network.state_dict().items()}
    images, truth = sample_network_batch(validation, 64, ren16.SHORT_SIDE)
    with torch.no_grad():
        predicted = network(images)[1]
    assert np.allclose(ren16.predict_transmission(weights, images[0].numpy()), predicted[0, 0], atol=1e-4)
    print(f"ren16: squared error {functional.mse_loss(predicted, truth):.4f}; a constant's is {truth.var():.4f}")
    return weights


def train_linear(training: list[TrainingFrame], validation: list[TrainingFrame]) -> Weights:
    def sample_pixels(samples: list[TrainingFrame], crops: int) -> tuple[np.ndarray, np.ndarray]:
        features, targets = [], []
        for _ in range(crops):
            image, airlight, truth = sample_foggy_crop(samples, idsl_like.SHORT_SIDE, 2)
            selection = (truth > 0) & (rng.random(truth.shape) < 0.02)
            features.append(idsl_like.compute_features(normalise_by_airlight(image, airlight))[:, selection].T)
            targets.append(truth[selection])
        return np.concatenate(features), np.concatenate(targets)

    coefficients = np.linalg.lstsq(*sample_pixels(training, 600))[0]
    features, truth = sample_pixels(validation, 100)
    error = np.mean((features @ coefficients - truth) ** 2)
    print(f"idsl-like: squared error {error:.4f}; a constant's is {truth.var():.4f}")
    return {"coefficients": coefficients}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenes")
    parser.add_argument("--only", choices=["tang14", "ren16", "idsl-like"])
    parser.add_argument("--steps", type=int, default=4000, help="number of optimiser steps for ren16")
    parser.add_argument("--output", type=Path, default=WEIGHTS_DIRECTORY)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    samples = read_training_frames(arguments.scenes)
    training, validation = [sample for index, sample in enumerate(samples) if index % 8], samples[::8]
    trainers: dict[str, Callable[[], Weights]] = {
        "idsl-like": lambda: train_linear(training, validation),
        "tang14": lambda: train_forest(training, validation),
        "ren16": lambda: train_network(training, validation, arguments.steps),
    }
    arguments.output.mkdir(exist_ok=True)
    for name in [arguments.only] if arguments.only else trainers:
        np.savez_compressed(arguments.output / f"{name}.npz", **trainers[name]())


if __name__ == "__main__":
    main()
