import tracemalloc
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_spec.errors import FogtownError
from dataset_spec.layout import split_into_chunks
from dataset_spec.recipe import Recipe
from pycontrol.pipeline.generate import generate_dataset
from pycontrol.pipeline.plan import Shard, plan_sequences


def test_the_largest_recipe_is_refused_with_its_size_in_little_memory(tmp_path):
    recipe = Recipe(sequences=[{"frames": 100_000, "fps": 30, "draw": {"count": 10_000}}])
    tracemalloc.start()
    try:
        with pytest.raises(FogtownError, match=r"needs about \d,\d{3}\.\d TB"):
            generate_dataset(recipe, tmp_path / "out")
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@given(st.lists(st.integers(1, 100), min_size=1, max_size=5), st.integers(1, 9))
def test_shards_cover_every_chunk_once_and_evenly(lengths, shard_count):
    recipe = Recipe(sequences=[{"frames": frames} for frames in lengths])
    root = Path(__file__).with_name("absent")
    shards = [plan_sequences(root, recipe, recipe.sequences, Shard(index, shard_count)) for index in range(shard_count)]
    plans = [plan for shard in shards for plan in shard]
    assert Counter((plan.sequence.name, *item) for plan in plans for item in plan.chunks.items()) == Counter(
        (sequence.name, chunk, len(chunk))
        for sequence in recipe.sequences
        for chunk in split_into_chunks(sequence.frames)
    )
    assert sum(plan.frames for plan in plans) == sum(plan.render_count for plan in plans) == sum(lengths)
    chunk_counts = [sum(len(plan.chunks) for plan in shard) for shard in shards]
    assert max(chunk_counts) - min(chunk_counts) <= 1


def test_a_sequences_own_effects_add_its_unprocessed_image_to_the_estimate(tmp_path):
    recipe = Recipe(sequences=[{"frames": 1}, {"frames": 1, "effects": {"noise": 0.1}}])
    without_effects, with_effects = plan_sequences(tmp_path, recipe, recipe.sequences, Shard())
    assert with_effects.estimated_bytes - without_effects.estimated_bytes == 4096 + round(1280 * 720 * 1.8)
