"""Check the inputs of every sequence before a run writes anything."""

from collections.abc import Hashable, Iterable, Iterator

from dataset_spec.errors import FogtownError
from dataset_spec.recipe import Recipe, SequenceSpec
from pycontrol.world.importers.gltf.assets import load_custom_models

# A shorter sequence is within the traffic simulation's limit of actor-seconds at any density.
_LONG_DURATION_S = 120


def validate_models(sequences: Iterable[SequenceSpec]) -> None:
    """Read each distinct set of custom vehicles and people. This needs no city."""
    for assets, name in {sequence.assets: sequence.name for sequence in reversed(list(sequences))}.items():
        try:
            load_custom_models(assets)
        except FogtownError as error:
            raise FogtownError(f"sequence '{name}': {error}") from None


def select_sample_sequences(recipe: Recipe, sequences: Iterable[SequenceSpec]) -> Iterator[SequenceSpec]:
    """Yield one sequence for each distinct input that can be checked only by building a world.

    The count grows with the size of the recipe's text, and not with the count of a draw.
    """
    entry_names = {name: entry.name for entry in recipe.entries for name in entry.names}
    seen_keys: set[Hashable] = set()
    for sequence in sequences:
        custom_city = None if isinstance(sequence.city, str) else sequence.city
        depends_on_entry = (
            sequence.actors
            or not sequence.trajectory.is_traffic_driven
            or sequence.get_time_s(sequence.frames) > _LONG_DURATION_S
        )
        if depends_on_entry:
            key: Hashable = custom_city, entry_names[sequence.name]
        elif custom_city or sequence.assets.props:
            key = custom_city, sequence.assets.props, sequence.trajectory.kind
        else:
            continue
        if key not in seen_keys:
            seen_keys.add(key)
            yield sequence
