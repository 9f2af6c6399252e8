"""Composing the steps of a pass into one compiled function."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from pycontrol.engines.builtin.passes.steps import RayPass, Step
from pycontrol.engines.builtin.tables import Frame
from pycontrol.jit import inline

# Takes the frame and a backend's unit of work, which is one item or a packet of them.
type Stage = Callable[[Frame, Any], Any]


def compose_pass(
    ray_pass: RayPass, adapt_condition: Callable[[Any], Stage], adapt_step: Callable[[Step], Stage]
) -> Stage:
    """All that follows `start`. The adapters turn a step into a stage; a condition's is true if any item continues."""
    run_steps = reduce(_chain, map(adapt_step, ray_pass.steps))
    if ray_pass.repeat_while is None:
        return run_steps
    should_repeat = adapt_condition(ray_pass.repeat_while)

    @inline
    def run_loop(frame: Frame, work: Any) -> None:
        while should_repeat(frame, work):
            run_steps(frame, work)

    return run_loop


def _chain(first: Stage, second: Stage) -> Stage:
    @inline
    def run_both(frame: Frame, work: Any) -> None:
        first(frame, work)
        second(frame, work)

    return run_both
