"""`generate` and `weather`. Both commit the dataset's recipe, then bring each frame up to date with it."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from dataset_spec.errors import FogtownError
from dataset_spec.frame_files import REGENERATE_HINT, MissingFileError
from dataset_spec.layout import PREVIEW
from dataset_spec.manifest import IdentityRecord, Manifest, read_manifest
from dataset_spec.reader import open_dataset
from dataset_spec.recipe import Recipe, SequenceSpec
from pycontrol.engines import BuiltinEngineFactory, EngineFactory
from pycontrol.pipeline.cluster.worker import Job
from pycontrol.pipeline.dataset_directory import DatasetDirectory
from pycontrol.pipeline.executor import PlanExecutor
from pycontrol.pipeline.identity import compute_identity, require_same_identity
from pycontrol.pipeline.memory import choose_process_count, compute_budget
from pycontrol.pipeline.merging import extend_recipe
from pycontrol.pipeline.plan import SequencePlan, Shard, plan_sequences, require_disk_space
from pycontrol.pipeline.process_pool import execute_in_processes
from pycontrol.pipeline.session import SessionManager
from pycontrol.pipeline.validation import validate_models
from pycontrol.pipeline.weather_overrides import (
    apply_weather_overrides,
    require_compatible_changes,
    warn_of_ambiguous_names,
)
from pycontrol.util.progress import Progress, Summary
from pycontrol.version import __version__
from pycontrol.visualization.preview import render_contact_sheet

if TYPE_CHECKING:
    from pycontrol.pipeline.cluster.client import Cluster

_SINGLE_SHARD, _NULL_PROGRESS = Shard(), Progress()


def generate_dataset(
    recipe: Recipe,
    root: Path,
    *,
    workers: int | None = None,
    engine_factory: EngineFactory | None = None,
    shard: Shard = _SINGLE_SHARD,
    scheduler: str | None = None,
    progress: Progress = _NULL_PROGRESS,
) -> Summary:
    """Start, resume or extend the dataset in `root`. With a `scheduler`, `workers` is each worker's thread count."""
    engine_factory = engine_factory or BuiltinEngineFactory()
    if scheduler is not None and not engine_factory.supports_cluster:
        raise FogtownError(
            f"--scheduler runs the built-in engine; with --engine {engine_factory.name}, give each player a --shard"
        )
    directory = DatasetDirectory(root)
    merged_recipe = _merge_recipe(directory, recipe)
    # The dataset may hold more frames than `recipe` requests. Only the requested frames are processed.
    merged_sequences = {sequence.name: sequence for sequence in merged_recipe.sequences}
    sequences = [
        merged_sequences[requested.name].model_copy(update={"frames": requested.frames})
        for requested in recipe.sequences
    ]
    plans = _plan_run(directory, merged_recipe, sequences, shard)
    render_plans = [plan for plan in plans if plan.render_count]
    sequences_to_render = [plan.sequence for plan in render_plans]
    budget = compute_budget(recipe.camera, workers)
    with (
        closing(engine_factory),
        _connect_cluster(scheduler, workers) as cluster,
        SessionManager(engine_factory, merged_recipe, budget, progress) as sessions,
    ):
        if sequences_to_render:
            engine_factory.validate_recipe(merged_recipe, sequences_to_render)
        manifest, identity = _prepare_manifest(
            directory, merged_recipe, sequences_to_render, engine_factory, renders_here=cluster is None
        )
        process_count = min(
            engine_factory.max_process_count if sequences_to_render and cluster is None else 1,
            choose_process_count(recipe.camera, budget.workers, [plan.render_count for plan in render_plans]),
        )
        if directory.is_changed_by(manifest):
            warn_of_ambiguous_names(merged_recipe)
            validate_models(sequences)
            sessions.validate_sequences(sequences_to_render, keep_first=cluster is None and process_count == 1)
        directory.commit_manifest(
            manifest, lambda: _merge_recipe(directory, recipe).model_dump() == merged_recipe.model_dump()
        )
        if cluster:
            summary = cluster.execute_plans(engine_factory, directory, merged_recipe, plans, progress)
            _require_worker_output(root, plan_sequences(root, merged_recipe, sequences, shard) if plans else [])
        elif process_count > 1:
            job = Job(engine_factory, directory, merged_recipe, budget, identity)
            summary = execute_in_processes(job, plans, process_count, progress)
        else:
            executor = PlanExecutor(directory, merged_recipe, sessions.open_session, budget.workers, progress, identity)
            summary = executor.execute_plans(plans)
    summary.covers_dataset = shard.total == 1 and recipe.total_frames == merged_recipe.total_frames
    return _finalize_run(summary, directory)


def change_weather(
    root: Path, overrides: Sequence[str], *, workers: int | None = None, progress: Progress = _NULL_PROGRESS
) -> Summary:
    """Add or change conditions by `KEY=VALUE` overrides. With none, finish an interrupted change."""
    read_manifest(root)
    directory = DatasetDirectory(root)
    assert directory.manifest is not None
    recipe = apply_weather_overrides(directory.manifest.recipe, overrides, str(root))
    plans = _plan_run(directory, recipe, recipe.sequences, _SINGLE_SHARD)

    def reject_rendering(plan: SequencePlan, next_plan: SequencePlan | None = None) -> NoReturn:
        raise FogtownError(
            f"{root / plan.sequence.name} has frames that are unfinished or damaged; first {REGENERATE_HINT}"
        )

    for plan in plans:
        if plan.render_count:
            reject_rendering(plan)
    warn_of_ambiguous_names(recipe)
    directory.commit_manifest(directory.manifest.model_copy(update={"recipe": recipe}))
    executor = PlanExecutor(
        directory, recipe, reject_rendering, compute_budget(recipe.camera, workers).workers, progress
    )
    return _finalize_run(executor.execute_plans(plans), directory)


def _merge_recipe(directory: DatasetDirectory, recipe: Recipe) -> Recipe:
    if directory.manifest is None:
        return recipe
    merged_recipe = extend_recipe(directory.manifest.recipe, recipe, directory, str(directory.root))
    require_compatible_changes(directory.manifest.recipe, merged_recipe, str(directory.root))
    return merged_recipe


def _prepare_manifest(
    directory: DatasetDirectory,
    recipe: Recipe,
    sequences_to_render: Sequence[SequenceSpec],
    engine_factory: EngineFactory,
    renders_here: bool,
) -> tuple[Manifest, IdentityRecord | None]:
    """Return the manifest of `recipe`, and the identity of new frames, which must equal that of their sequences."""
    stored = directory.manifest
    if stored and not any(directory.has_frames(sequence.name) for sequence in stored.recipe.sequences):
        stored = None
    manifest = (stored or Manifest(fogtown_version=__version__, recipe=recipe)).model_copy(update={"recipe": recipe})
    names = dict.fromkeys(sequence.name for sequence in sequences_to_render)
    if stored:
        # Another shard may render these, but the manifest must not ask for frames that cannot be added.
        frame_counts = {sequence.name: sequence.frames for sequence in stored.recipe.sequences}
        names |= dict.fromkeys(
            sequence.name
            for sequence in recipe.sequences
            if sequence.frames > frame_counts.get(sequence.name, 0) or recipe.outputs != stored.recipe.outputs
        )
    if stored and not names:
        return manifest, None
    if stored and stored.renderer != engine_factory.renderer_name:
        raise FogtownError(
            f"{directory.root} was rendered by the {stored.renderer} engine, and the frames of "
            f"{engine_factory.renderer_name} would not match; use that engine, or choose another directory"
        )
    identity = compute_identity(engine_factory, renders_here)
    for name in filter(directory.has_frames, names):
        require_same_identity(directory.root / name, identity)
    return manifest.model_copy(update={"renderer": engine_factory.renderer_name}), identity


def _plan_run(
    directory: DatasetDirectory, recipe: Recipe, sequences: Sequence[SequenceSpec], shard: Shard
) -> list[SequencePlan]:
    directory.require_no_path_conflicts(recipe)
    plans = plan_sequences(directory.root, recipe, sequences, shard)
    require_disk_space(directory.root, sum(plan.estimated_bytes for plan in plans))
    return plans


@contextmanager
def _connect_cluster(scheduler: str | None, threads: int | None) -> Iterator["Cluster | None"]:
    if scheduler is None:
        yield None
        return
    if not find_spec("distributed"):
        raise FogtownError("--scheduler needs an extra; in fogtown's directory, run: pip install '.[dask]'")
    from pycontrol.pipeline.cluster.client import Cluster

    with closing(Cluster(scheduler, threads)) as cluster:
        cluster.require_same_software()
        yield cluster


def _require_worker_output(root: Path, remaining_plans: Sequence[SequencePlan]) -> None:
    if remaining_plans:
        raise FogtownError(
            f"the workers have finished, but frames of {root / remaining_plans[0].sequence.name} are not here; "
            "check that every machine mounts the same storage at that path, and run the same command again"
        )


def _finalize_run(summary: Summary, directory: DatasetDirectory) -> Summary:
    dataset = open_dataset(directory.root)
    summary.total_frames = len(dataset)
    # If other shards are still running, the last one to finish writes the preview.
    with suppress(MissingFileError):
        directory.write_file(PREVIEW, render_contact_sheet(dataset))
        summary.has_preview = True
    return summary
