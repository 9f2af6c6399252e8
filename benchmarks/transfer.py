"""How well a segmenter that is fine-tuned on one labelled set does on real photographs.

    pip install ".[realism]"
    python -m benchmarks.transfer TRAIN TEST... [--runs 3] [--errors DIRECTORY]

Each set is a fogtown dataset with `semantic`, a Cityscapes directory (its val split), or a directory of NAME.jpg with
NAME.png, whose values index `CLASS_LABELS`; larger values are ignored.
"""

import argparse
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from torch import nn
from torch.nn import functional

from benchmarks.transfer_sets import CLASS_LABELS, IGNORED, Sample, read_samples
from dataset_spec.classes import PALETTE

BACKBONE = "resnet18.a1_in1k"
STEP_COUNT, BATCH_SIZE, CROP_PX, DECODER_CHANNELS = 500, 8, 256, 64
ENCODER_LEARNING_RATE, DECODER_LEARNING_RATE = 3e-4, 3e-3
MIN_ZOOM, MAX_ZOOM, MAX_GAIN_CHANGE, MAX_OFFSET = 0.72, 1.5, 0.25, 0.08
CLASS_COUNT = len(CLASS_LABELS)
DEVICE = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


class FeaturePyramidSegmenter(nn.Module):
    """An ImageNet encoder whose stem and first stage stay frozen, and a top-down pyramid."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = timm.create_model(BACKBONE, pretrained=True, features_only=True, out_indices=range(1, 5))
        for name, parameter in self.encoder.named_parameters():
            parameter.requires_grad = name.startswith(("layer2", "layer3", "layer4"))
        projections = [nn.Conv2d(count, DECODER_CHANNELS, 1) for count in self.encoder.feature_info.channels()]
        classifier = nn.Sequential(
            nn.Conv2d(DECODER_CHANNELS, DECODER_CHANNELS, 3, padding="same"),
            nn.BatchNorm2d(DECODER_CHANNELS),
            nn.ReLU(),
            nn.Conv2d(DECODER_CHANNELS, CLASS_COUNT, 1),
        )
        self.decoder = nn.ModuleList([*projections, classifier])

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        *projections, classifier = self.decoder
        stages = self.encoder((images - 0.45) / 0.225)
        *finer_levels, pyramid = (project(stage) for project, stage in zip(projections, stages, strict=True))
        for level in reversed(finer_levels):
            pyramid = level + resize_maps(pyramid, level.shape[-2:])
        return resize_maps(classifier(pyramid), images.shape[-2:])


def resize_maps(maps: torch.Tensor, size: tuple[int, ...], mode: str = "bilinear") -> torch.Tensor:
    return functional.interpolate(maps, size, mode=mode)


def convert_image(image: np.ndarray) -> torch.Tensor:
    return torch.tensor(image, device=DEVICE).permute(2, 0, 1)[None] / 255


def sample_crop(sample: Sample, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    """A random zoom, crop, mirror image, gain and offset. The camera model is left to the dataset."""
    side = min(round(CROP_PX / rng.uniform(MIN_ZOOM, MAX_ZOOM)), *sample.classes.shape)
    row, column = rng.integers(np.subtract(sample.classes.shape, side), endpoint=True)
    image, classes = (array[row : row + side, column : column + side] for array in sample)
    gain, offset = 1 + rng.uniform(-MAX_GAIN_CHANGE, MAX_GAIN_CHANGE), rng.uniform(-MAX_OFFSET, MAX_OFFSET)
    crops = (
        (resize_maps(convert_image(image), (CROP_PX, CROP_PX)) * gain + offset).clamp(0, 1),
        resize_maps(torch.tensor(classes, device=DEVICE)[None, None], (CROP_PX, CROP_PX), "nearest-exact")[0].long(),
    )
    return tuple(crop.flip(-1) for crop in crops) if rng.integers(2) else crops


def train_segmenter(samples: list[Sample], seed: int, step_count: int) -> nn.Module:
    torch.manual_seed(seed)
    rng, model = np.random.default_rng(seed), FeaturePyramidSegmenter().to(DEVICE, memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW([{"params": part.parameters()} for part in (model.encoder, model.decoder)])
    learning_rates = [ENCODER_LEARNING_RATE, DECODER_LEARNING_RATE]
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, learning_rates, step_count, pct_start=0.1)
    # ENet's class weights (Paszke et al., 2016), which raise the loss of rare classes.
    class_weights = torch.tensor(1 / np.log(1.05 + compute_class_shares(samples)), dtype=torch.float32, device=DEVICE)
    criterion = nn.CrossEntropyLoss(class_weights, ignore_index=IGNORED)
    for _ in range(step_count):
        crops = [sample_crop(samples[index], rng) for index in rng.choice(len(samples), BATCH_SIZE)]
        images, targets = map(torch.cat, zip(*crops, strict=True))
        criterion(model(images.contiguous(memory_format=torch.channels_last)), targets).backward()
        optimizer.step()
        optimizer.zero_grad()
        scheduler.step()
    return model.eval()


def compute_class_shares(samples: list[Sample]) -> np.ndarray:
    counts = np.sum([np.bincount(sample.classes.ravel(), minlength=256) for sample in samples], axis=0)[:CLASS_COUNT]
    return counts / counts.sum()


@torch.inference_mode()
def compute_ious(model: nn.Module, samples: list[Sample], error_directory: Path | None) -> np.ndarray:
    """The IoU of each class over all labelled pixels; NaN for a class that `samples` lack."""
    confusion = np.zeros((256, CLASS_COUNT))
    for index, sample in enumerate(samples):
        prediction = model(convert_image(sample.image))[0].argmax(0).cpu().numpy()
        confusion.flat += np.bincount(
            (sample.classes * np.intp(CLASS_COUNT) + prediction).ravel(), None, confusion.size
        )
        if error_directory:
            save_comparison(sample, prediction, error_directory / f"{index:04d}.jpg")
    confusion = confusion[:CLASS_COUNT]
    true_counts, hits = confusion.sum(axis=1), np.diag(confusion)
    return np.divide(
        hits, true_counts + confusion.sum(axis=0) - hits, np.full(CLASS_COUNT, np.nan), where=true_counts > 0
    )


def save_comparison(sample: Sample, prediction: np.ndarray, path: Path) -> None:
    colors = np.zeros((256, 3), np.uint8)
    colors[:CLASS_COUNT] = PALETTE[[labels[0] for labels in CLASS_LABELS.values()]]
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.hstack([sample.image, colors[sample.classes], colors[prediction]])).save(path)


def print_row(title: str, total: str, fractions: np.ndarray) -> None:
    print(f"| {title} | {total} | {' | '.join(f'{100 * value:.1f}' for value in fractions)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=1, help="train this many times, and report the mean")
    parser.add_argument("--steps", type=int, default=STEP_COUNT)
    parser.add_argument("--errors", type=Path, help="a directory for each test image, its labels and the prediction")
    options = parser.parse_args()
    training_samples, test_sets = read_samples(options.train), {path: read_samples(path) for path in options.test}
    print(f"| Per cent | mIoU | {' | '.join(CLASS_LABELS)} |\n|{'---|' * (CLASS_COUNT + 2)}")
    print_row(f"Share of {options.train.name}'s pixels", "", compute_class_shares(training_samples))
    models = [train_segmenter(training_samples, seed, options.steps) for seed in range(options.runs)]
    for path, samples in test_sets.items():
        ious = np.array(
            [compute_ious(model, samples, options.errors and options.errors / path.name) for model in models]
        )
        means = 100 * np.nanmean(ious, axis=1)
        print_row(
            f"IoU on {path.name}", f"{means.mean():.1f} ({means.min():.1f} to {means.max():.1f})", ious.mean(axis=0)
        )


if __name__ == "__main__":
    main()
