"""The order in which passes visit an image.

A group is a band of rows, and 16 consecutive offsets are 4 x 4 samples that lie one period of the sampling pattern
apart. Such samples send parallel rays, which suit a packet or a warp. With a period of 1 they are adjacent.
"""

from pycontrol.engines.builtin.passes.steps import WorkItem
from pycontrol.jit import inline


def get_tiled_grid(width: int, height: int, shift: int = 0) -> tuple[range, int]:
    """The groups and the group size that cover an image, for a period of 2 ** `shift`."""
    side = 4 << shift
    return range(-(-height // side)), -(-width // side) * side * side


@inline
def locate_sample(group: int, offset: int, shift: int) -> tuple[int, int]:
    mask, phase = (1 << shift) - 1, offset >> 4
    x = (phase >> 2 * shift << 2 | offset & 3) << shift | phase & mask
    y = (group << 2 | offset >> 2 & 3) << shift | phase >> shift & mask
    return x, y


@inline
def locate_item(item: WorkItem, shift: int, width: int, height: int) -> bool:
    """Set `item.x` and `item.y`, and return whether they are inside the image."""
    item.x, item.y = locate_sample(item.group, item.offset, shift)
    return item.x < width and item.y < height
