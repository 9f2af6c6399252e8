"""Assign sequences to splits by city seed, which determines the streets, vehicles, people and textures."""

from collections import Counter
from collections.abc import Mapping, Sequence

from dataset_spec.errors import FogtownError
from dataset_spec.model import suggest_choice
from dataset_spec.recipe import Recipe, SequenceSpec

SPLITS = ("train", "val", "test")
# The rule depends only on the seed, so it is stable as a dataset grows and users can select a split by seed.
_SPLIT_BY_LAST_DIGIT = {2: "val", 3: "test"}
SPLIT_RULE = "a city's seed that ends in 2 goes to val, one that ends in 3 to test, and any other to train"

type _CityKey = tuple[str, int | None]


def assign_splits(recipe: Recipe, overrides: Sequence[str] = ()) -> dict[str, str]:
    """Map sequence names to splits. Each override, `SEQUENCE=SPLIT`, applies to all sequences in that city."""
    overrides_by_city: dict[_CityKey, tuple[str, str]] = {}
    for override in overrides:
        name, _, split = override.partition("=")
        if split not in SPLITS:
            raise FogtownError(f"--split {override}: write SEQUENCE=SPLIT; {suggest_choice(split, SPLITS)}")
        city_key = _get_city_key(recipe, recipe.find_sequence(name, f"--split {override}: the dataset"))
        other_name, other_split = overrides_by_city.setdefault(city_key, (name, split))
        if other_split != split:
            raise FogtownError(
                f"--split {override}: '{name}' has the streets of '{other_name}', which is in {other_split}"
            )
    splits = _assign_default_splits(recipe) | {key: split for key, (_, split) in overrides_by_city.items()}
    return {sequence.name: splits[_get_city_key(recipe, sequence)] for sequence in recipe.sequences}


def find_shared_seeds(recipe: Recipe, splits: Mapping[str, str]) -> list[int]:
    """Return the city seeds that occur in more than one split. Such splits share vehicles, people and textures."""
    pairs = {(recipe.get_city_seed(sequence), splits[sequence.name]) for sequence in recipe.sequences}
    return sorted(seed for seed, split_count in Counter(seed for seed, _ in pairs).items() if split_count > 1)


def _assign_default_splits(recipe: Recipe) -> dict[_CityKey, str]:
    """An imported city is in `train`, unless the built-in cities that share its seeds are all in one other split."""
    seeds_by_city: dict[_CityKey, set[int]] = {}
    for sequence in recipe.sequences:
        seeds_by_city.setdefault(_get_city_key(recipe, sequence), set()).add(recipe.get_city_seed(sequence))
    built_in_seeds = {seed for _, seed in seeds_by_city if seed is not None}
    splits = {}
    for city_key, seeds in seeds_by_city.items():
        candidates = {_SPLIT_BY_LAST_DIGIT.get(seed % 10, "train") for seed in seeds & built_in_seeds}
        splits[city_key] = candidates.pop() if len(candidates) == 1 else "train"
    return splits


def _get_city_key(recipe: Recipe, sequence: SequenceSpec) -> _CityKey:
    """Identify the street network. That of an imported city depends only on its source, not on seed or other keys."""
    if isinstance(city := sequence.city, str):
        return city, recipe.get_city_seed(sequence)
    source = city.model_dump(include={"osm", "gltf", "unity"})
    return repr(source), None
