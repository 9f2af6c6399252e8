"""The benchmark's tasks."""

from typing import Any

from dataset_spec.errors import FogtownError
from pycontrol.benchmark.tasks.dehazing import DehazingTask
from pycontrol.benchmark.tasks.detection import DetectionTask
from pycontrol.benchmark.tasks.drivable import DrivableTask
from pycontrol.benchmark.tasks.flow import FlowTask
from pycontrol.benchmark.tasks.semantic import SemanticTask
from pycontrol.benchmark.tasks.task import Task

TASKS: dict[str, type[Task]] = {
    task.name: task for task in (DehazingTask, FlowTask, DrivableTask, SemanticTask, DetectionTask)
}


def create_task(name: str, **options: Any) -> Task:
    """Options that are None or False are treated as unset."""
    task_class = TASKS.get(name.lower())
    if task_class is None:
        raise FogtownError(f"there is no task '{name}'; choose from {', '.join(TASKS)}")
    explicit_options = {key: value for key, value in options.items() if value is not None and value is not False}
    for key in explicit_options.keys() - task_class.__dataclass_fields__.keys():
        raise FogtownError(f"--{key.replace('_', '-')} does not apply to the task {task_class.name}")
    return task_class(**explicit_options)
