"""Resolve the user's arguments to benchmark methods and cases."""

import importlib
import importlib.util
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from dataset_spec.errors import FogtownError
from pycontrol.benchmark.methods import (
    BenchmarkMethod,
    BuiltInMethod,
    CocoResultsMethod,
    DirectoryMethod,
    FunctionMethod,
)
from pycontrol.benchmark.sources.cases import Case, Source
from pycontrol.benchmark.tasks.task import Task

MethodSpec = str | os.PathLike[str] | Callable[..., Any]
MethodSpecs = MethodSpec | Iterable[MethodSpec] | Mapping[str, MethodSpec]


def select_cases(source: Source, frame_count: int | None, conditions: Iterable[str] | None) -> list[Case]:
    """Select the midpoints of equal intervals, which samples each sequence in proportion to its length."""
    if frame_count is not None and frame_count < 1:
        raise FogtownError(f"the number of frames must be at least 1, not {frame_count}")
    total = len(source.frames)
    count = min(frame_count or total, total)
    indices = ((2 * interval + 1) * total // (2 * count) for interval in range(count))
    cases = [case for index in indices for case in source.list_cases(source.frames[index])]
    if not cases:
        raise FogtownError("there is nothing to score: dehazing needs hazy images, and flow two frames of a sequence")
    if conditions is None:
        return cases
    available = list(dict.fromkeys(case.condition for case in cases))
    requested = {name.lower() for name in ([conditions] if isinstance(conditions, str) else conditions)}
    unknown = requested - {name.lower() for name in available}
    if unknown or not requested:
        raise FogtownError(f"there is no condition '{min(unknown, default='')}'; choose from {', '.join(available)}")
    return [case for case in cases if case.condition.lower() in requested]


def resolve_methods(methods: MethodSpecs | None, task: Task) -> list[BenchmarkMethod]:
    if methods is None:
        methods = task.default_methods
    if isinstance(methods, Mapping):
        resolved_methods = [_resolve_method(name, method, task) for name, method in methods.items()]
    else:
        specs = [methods] if isinstance(methods, str | os.PathLike) or callable(methods) else methods
        resolved_methods = [_resolve_method(*_split_method_name(method), task) for method in specs]
    if not resolved_methods:
        raise FogtownError(
            f"name the {task.name} predictions to score: --methods DIRECTORY, or --methods FILE.py:FUNCTION"
        )
    names = [resolved_method.name for resolved_method in resolved_methods]
    for name in names:
        if names.count(name) > 1:
            raise FogtownError(f"two methods are named '{name}'; rename one with the prefix NAME=")
    return resolved_methods


def _split_method_name(method: MethodSpec) -> tuple[str, MethodSpec]:
    if isinstance(method, str) and "=" in method and not Path(method).exists():
        name, _, spec = method.partition("=")
        return name.strip(), spec.strip()
    return "", method


def _resolve_method(name: str, method: MethodSpec, task: Task) -> BenchmarkMethod:
    if callable(method):
        return FunctionMethod(name or getattr(method, "__name__", type(method).__name__), method, task)
    if isinstance(method, str) and method.lower() in task.built_in_methods:
        return BuiltInMethod(name or method.lower(), method.lower(), task)
    path = Path(method).expanduser()
    if path.is_dir() and method:
        return DirectoryMethod(name or path.resolve().name, path, task)
    if path.is_file() and task.name == "detection":
        return CocoResultsMethod(name or path.stem, path, task)
    module_name, _, attribute = str(method).rpartition(":")
    if module_name and all(identifier.isidentifier() for identifier in attribute.split(".")):
        return FunctionMethod(name or attribute, _import_function(module_name, attribute), task)
    built_in = f" or one of {', '.join(task.built_in_methods)}" if task.built_in_methods else ""
    raise FogtownError(f"the method '{method}' is not a directory, FILE.py:FUNCTION, MODULE:FUNCTION{built_in}")


def _import_function(module_name: str, attribute: str) -> Callable[..., Any]:
    try:
        module = (
            _import_file(Path(module_name).expanduser())
            if module_name.endswith(".py")
            else importlib.import_module(module_name)
        )
        function = reduce(getattr, attribute.split("."), module)
    except Exception as error:
        raise FogtownError(f"cannot load {module_name}:{attribute}: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise FogtownError(f"{module_name}:{attribute} is a {type(function).__name__}, not a function")
    return function


def _import_file(path: Path) -> Any:
    """Import `path` with its directory on `sys.path`, so that it can import sibling modules."""
    sys.path.append(str(path.resolve().parent))
    spec = importlib.util.spec_from_file_location(f"_fogtown_method_{len(sys.modules)}", path)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # Cached bytecode is validated by size and mtime only, so compile the current source.
    exec(compile(path.read_bytes(), path.absolute(), "exec", dont_inherit=True), vars(module))
    return module
