"""The scalar random number generator of a city."""

import random
from collections.abc import Sequence

from pycontrol.scene.model import RGB


class Rng(random.Random):
    """A scalar RNG. A city takes about a million scalar samples, for which `random` is much faster than NumPy."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self._pools: dict[str, list[int]] = {}

    def sample_without_replacement(self, pool: str, size: int) -> int:
        """Like `randrange(size)`, but no value repeats in `pool` until all have been drawn, so neighbours differ."""
        if not self._pools.get(pool):
            self._pools[pool] = self.sample(range(size), size)
        return self._pools[pool].pop()

    def sample_bernoulli(self, probability: float) -> bool:
        return self.random() < probability

    def sample_weighted[Choice](self, options: Sequence[tuple[Choice, float]]) -> Choice:
        return self.choices([option for option, _ in options], [weight for _, weight in options])[0]

    def jitter_color(self, color: RGB, amount: float = 0.1) -> RGB:
        shade = 1 + self.uniform(-amount, amount)
        red, green, blue = (channel * shade * (1 + self.uniform(-amount, amount) / 10) for channel in color)
        return red, green, blue
