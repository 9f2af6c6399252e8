"""A few small cases for each reader. `benchmarks/fuzzing.py` runs many, at full size and under caps."""

from random import Random

import pytest

from dataset_spec.errors import FogtownError
from tests.fuzzing.readers import READERS

CASES = {"recipe": 100, "pose_file": 300, "requests": 60, "replies": 200}


@pytest.mark.parametrize("name", READERS)
def test_mutated_input_gives_a_result_or_a_short_message(name, tmp_path):
    messages = []
    for seed in range(CASES[name]):
        try:
            READERS[name](Random(seed), tmp_path, 5000)
        except FogtownError as error:
            messages.append(str(error))
    assert 0 < len(messages) < CASES[name]
    assert max(map(len, messages)) < 2000
