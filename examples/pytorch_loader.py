"""Feed foggy and clear crops to a multi-worker PyTorch DataLoader: python examples/pytorch_loader.py DIR"""

import sys

import torch
from torch.utils.data import DataLoader, Dataset

from dataset_spec import open_dataset


class DehazingPairs(Dataset):
    """A random crop of each frame, in a random one of its conditions. The reader pickles, so workers need no set-up."""

    def __init__(self, directory: str, crop: int = 256) -> None:
        self.frames = open_dataset(directory)
        camera = self.frames.recipe.camera
        self.crop = min(crop, camera.width, camera.height)

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        frame = self.frames[index]
        conditions = list(frame.weather.values())
        fog = conditions[torch.randint(len(conditions), ())]
        top, left = (torch.randint(side - self.crop + 1, ()) for side in frame.rgb.shape[:2])
        images = {"clear": frame.rgb, "foggy": fog.image}
        return {
            name: torch.from_numpy(image[top : top + self.crop, left : left + self.crop]).permute(2, 0, 1) / 255
            for name, image in images.items()
        }


if __name__ == "__main__":
    for batch in DataLoader(DehazingPairs(sys.argv[1]), batch_size=8, shuffle=True, num_workers=2):
        change = (batch["foggy"] - batch["clear"]).abs().mean()
        print(f"{tuple(batch['foggy'].shape)}: fog changes a pixel by {change:.3f}")
