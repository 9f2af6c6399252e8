"""Checks that run before generation, and reject a recipe or a player that cannot produce correct output."""

import logging
from collections.abc import Sequence
from pathlib import PurePosixPath

from dataset_spec.errors import FogtownError
from dataset_spec.model import suggest_choice
from dataset_spec.recipe import Recipe, SequenceSpec
from pycontrol.engines.unity.conformance import run_conformance_checks
from pycontrol.engines.unity.player import Player

_log = logging.getLogger("fogtown")


def validate_capabilities(player: Player, recipe: Recipe, sequences: Sequence[SequenceSpec]) -> None:
    capabilities, camera = player.capabilities, recipe.camera
    if recipe.quality not in capabilities.qualities:
        raise FogtownError(
            f"quality: {player.name} cannot render '{recipe.quality}'; "
            f"use {' or '.join(capabilities.qualities)}, or the built-in engine"
        )
    if max(camera.width, camera.height) > capabilities.max_frame_side:
        raise FogtownError(
            f"camera: {player.name} renders {capabilities.max_frame_side} pixels a side at most; use a smaller camera"
        )
    for sequence in sequences:
        if scene_name := sequence.unity_scene:
            _validate_scene_name(player, scene_name, f"sequence '{sequence.name}': city.unity")


def validate_conformance(player: Player) -> None:
    """Run the conformance checks once per player, so that an untested GPU or driver cannot write wrong ground truth."""
    if player.has_passed_conformance:
        return
    if failures := [
        f"\n  {result.name}: {result.failure}" for result in run_conformance_checks(player) if result.failure
    ]:
        raise FogtownError(f"{player.name} fails `fogtown unity check`:{''.join(failures)}\n{player.close()}".strip())
    player.has_passed_conformance = True
    if "llvmpipe" in player.capabilities.device:
        _log.warning(
            "%s renders on the CPU (%s); give it a display that has a GPU", player.name, player.capabilities.device
        )


def _validate_scene_name(player: Player, scene_name: str, recipe_key: str) -> None:
    names_by_path = {path: PurePosixPath(path).stem for path in player.capabilities.scenes}
    matching_paths = [path for path, name in names_by_path.items() if scene_name in (path, name)]
    if len(matching_paths) > 1:
        raise FogtownError(
            f"{recipe_key}: {player.name} has several scenes called '{scene_name}'; write {' or '.join(matching_paths)}"
        )
    if not matching_paths:
        suggestion = f"{suggest_choice(scene_name, names_by_path.values()).rstrip('?')}, or " if names_by_path else ""
        raise FogtownError(
            f"{recipe_key}: {player.name} has no scene '{scene_name}'; "
            f"{suggestion}save it under Assets and run `fogtown unity build`"
        )
