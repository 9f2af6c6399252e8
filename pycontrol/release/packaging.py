"""Create a release: convert frames in parallel, write them in order, then write the metadata."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import yaml

from dataset_spec.errors import FogtownError
from dataset_spec.layout import MANIFEST
from pycontrol.pipeline.plan import require_disk_space
from pycontrol.release import frame_index
from pycontrol.release.card import build_card_files, describe_mixed_conditions, describe_shared_seeds
from pycontrol.release.checksums import (
    CHECKSUMS_FILE,
    CROISSANT_FILE,
    DESCRIPTION_FILE,
    WORK_DIRECTORY,
    is_release,
    read_checksums,
    verify_release,
)
from pycontrol.release.croissant import build_archive_id_files, build_croissant
from pycontrol.release.formats import load_format_class
from pycontrol.release.formats.base import Format, encode_json
from pycontrol.release.selection import Sample, Selection
from pycontrol.release.settings import Credits, ReleaseOptions
from pycontrol.release.sinks import FileEntry, FileSink
from pycontrol.release.workspace import Workspace
from pycontrol.util.files import open_atomically
from pycontrol.util.parallel import map_parallel
from pycontrol.util.progress import Progress
from pycontrol.version import __version__

_DEFAULT_OPTIONS, _NO_CREDITS, _NO_PROGRESS = ReleaseOptions(), Credits(), Progress()


class ReleaseResult(NamedTuple):
    frames_by_split: dict[str, int]
    packaged_count: int | None  # frames packaged by this run; None if the release was already complete
    notes: list[str]  # from the card: mixed conditions, and seeds in several splits


def create_release(
    root: Path,
    output: Path,
    contents: ReleaseOptions = _DEFAULT_OPTIONS,
    credits: Credits = _NO_CREDITS,
    *,
    workers: int | None = None,
    progress: Progress = _NO_PROGRESS,
) -> ReleaseResult:
    """Start or resume the release of the dataset in `root`."""
    selection = Selection(root, contents.conditions, contents.outputs, contents.splits)
    release_format = load_format_class(contents.format)(selection, contents)
    settings = replace(contents, conditions=tuple(selection.conditions), outputs=selection.recipe.outputs, splits=())
    identity = {
        "fogtown_version": selection.manifest.fogtown_version,
        "packaged_by": __version__,
        "dataset_sha256": hashlib.sha256((root / MANIFEST).read_bytes()).hexdigest(),
        **asdict(settings),
        "splits": selection.splits,
    }
    description = encode_json(identity | asdict(credits), indent=2)
    frame_counts = dict.fromkeys(selection.split_names, 0)
    for sequence in selection.recipe.sequences:
        frame_counts[selection.splits[sequence.name]] += sequence.frames
    notes = describe_mixed_conditions(selection) + describe_shared_seeds(selection)
    if _is_release_complete(root, output, description, progress):
        return ReleaseResult(frame_counts, None, notes)
    progress.set_status("checking the dataset")
    selection.require_complete_dataset()
    if not output.exists() or not any(output.iterdir()):
        first_entries = release_format.pack_sample(next(selection.iter_samples())).entries
        require_disk_space(
            output, len(selection.dataset) * sum(entry.size for entry in first_entries if not entry.link_target)
        )
    with Workspace(output, json.dumps(identity)) as workspace, ThreadPoolExecutor(1) as executor:
        # Rendering the card takes as long as copying a small dataset, so they run concurrently.
        card_future = executor.submit(build_card_files, selection, release_format, credits)
        packaged_count = len(selection.dataset) - workspace.completed_frames
        progress.set_total(packaged_count)
        progress.set_status("packaging")
        _write_data(
            selection, release_format, release_format.create_sink(output, workspace), workspace, workers, progress
        )
        _write_metadata(
            selection,
            release_format,
            credits,
            {DESCRIPTION_FILE: description} | card_future.result(),
            output,
            workspace,
        )
        workspace.remove_directory()
    return ReleaseResult(frame_counts, packaged_count, notes)


def _is_release_complete(root: Path, output: Path, description: bytes, progress: Progress) -> bool:
    """Whether `output` holds this release, complete. Raises unless it is that, empty, absent or in progress."""
    if output.resolve().is_relative_to(root.resolve()):
        raise FogtownError(f"{output} is inside the dataset; choose an output directory outside it")
    if output.exists() and not output.is_dir():
        raise FogtownError(f"{output} is a file; choose a directory for the release")
    if not output.exists() or (output / WORK_DIRECTORY).is_dir() or not (existing_paths := sorted(output.iterdir())):
        return False
    if not is_release(output):
        raise FogtownError(
            f"{output} holds other files, such as {existing_paths[0].name}; choose a new or an empty directory"
        )
    if not (output / DESCRIPTION_FILE).is_file() or (output / DESCRIPTION_FILE).read_bytes() != description:
        raise FogtownError(f"{output} holds a release of another dataset, or with other options; change --output")
    for problem in verify_release(output, progress):
        raise FogtownError(f"{output} has changed since it was packaged ({problem}); choose another directory")
    return True


def _write_data(
    selection: Selection,
    release_format: Format,
    sink: FileSink,
    workspace: Workspace,
    workers: int | None,
    progress: Progress,
) -> None:
    def pack_with_index(sample: Sample) -> tuple[str, Sequence[FileEntry], dict[str, str]]:
        packed = release_format.pack_sample(sample)
        return (
            sample.split,
            packed.entries,
            packed.log_lines | {frame_index.INDEX_FILE: frame_index.format_rows(selection, sample, packed.image_paths)},
        )

    try:
        results = map_parallel(pack_with_index, selection.iter_samples(workspace.completed_frames), workers)
        for completed_count, (split, entries, lines) in enumerate(results, workspace.completed_frames):
            if sink.needs_commit_before(entries, split):
                sink.commit_entries()
                workspace.save_checkpoint(completed_count)
            sink.add_entries(entries, split)
            for name, text in lines.items():
                workspace.append_log(name, text)
            progress.add_completed(1)
        sink.commit_entries()
        workspace.save_checkpoint(len(selection.dataset))
        for entry in release_format.build_global_files(workspace):
            if sink.needs_commit_before([entry], "common"):
                sink.commit_entries()
            sink.add_entries([entry], "common")
        sink.commit_entries()
    except BaseException as error:
        sink.abort_writes(error)
        raise


def _write_metadata(
    selection: Selection,
    release_format: Format,
    credits: Credits,
    files: dict[str, bytes],
    output: Path,
    workspace: Workspace,
) -> None:
    """Write the metadata files common to all formats, with `SHA256SUMS` last."""
    shards = (
        [line for line in read_checksums(workspace.flush_log(CHECKSUMS_FILE)) if line]
        if release_format.is_sharded
        else []
    )
    index_entry = FileEntry(frame_index.INDEX_FILE, frame_index.write_index(workspace))
    recipe = selection.recipe.model_dump(mode="json", exclude_none=True)
    files |= build_archive_id_files(shards) | {
        "recipe.yaml": yaml.safe_dump(recipe, sort_keys=False, allow_unicode=True, default_flow_style=None).encode(),
        CROISSANT_FILE: encode_json(
            build_croissant(selection, release_format, credits, index_entry.compute_sha256(), shards), indent=2
        ),
    }
    FileSink(output, workspace.record_checksum).add_entries(
        [index_entry, *(FileEntry(name, content) for name, content in files.items())]
    )
    with open_atomically(output / CHECKSUMS_FILE) as file:
        file.writelines(FileEntry(CHECKSUMS_FILE, workspace.flush_log(CHECKSUMS_FILE)).iter_blocks())
