"""Why a method scores worse than `none`: its MAD as each source of error is removed.

python benchmarks/dehazing_ablation.py DATASET [--frames 6] [--condition medium]
"""

import argparse
from collections import defaultdict

import numpy as np

from dataset_spec import open_dataset, srgb
from pycontrol.dehaze import METHODS, dehaze
from pycontrol.dehaze.api import convert_to_planes
from pycontrol.dehaze.model import compute_dark_channel, recover_radiance


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("--frames", type=int, default=6)
    parser.add_argument("--condition", default="medium")
    arguments = parser.parse_args()
    dataset, errors, dark_channel_means = open_dataset(arguments.dataset), defaultdict(list), []
    for sample_index in range(arguments.frames):
        frame = dataset[(2 * sample_index + 1) * len(dataset) // (2 * arguments.frames)]
        fog, ground, clear = frame.weather[arguments.condition], ~frame.sky, frame.rgb / np.float32(255)
        airlight, transmission = srgb.encode(fog.airlight), fog.transmission[..., None]
        hazy, mixed = (
            fog.image / np.float32(255),
            np.rint(255 * (clear * transmission + airlight * (1 - transmission))) / 255,
        )
        trials = [(hazy, None), (hazy, airlight), (mixed, airlight), (clear, airlight)]
        dark_channel_means.append(compute_dark_channel(convert_to_planes(frame.rgb))[ground].mean())
        for method in (name for name, entry in METHODS.items() if not entry.variant):
            results = [dehaze(image, method, airlight=known_airlight).image for image, known_airlight in trials]
            errors[method].append([np.abs(result - clear)[ground].mean() for result in results])
        true_transmissions = [fog.transmission.clip(0.1, 1)] * 3 + [np.ones_like(fog.transmission)]
        results = [
            recover_radiance(convert_to_planes(image), airlight, t).image
            for (image, _), t in zip(trials, true_transmissions, strict=True)
        ]
        errors["true transmission"].append(
            [np.abs(r.clip(0, 1) - convert_to_planes(clear))[:, ground].mean() for r in results]
        )
    print(f"The clear images' dark channel averages {np.mean(dark_channel_means):.2f} outside the sky.")
    print(f"{'':18}{'unmodified':>14}{'true airlight':>14}{'and encoded':>14}{'no fog':>14}")
    for method, rows in errors.items():
        print(f"{method:18}" + "".join(f"{value:14.3f}" for value in np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
