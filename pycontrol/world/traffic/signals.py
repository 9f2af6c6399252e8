"""Computes the state of each traffic signal's lamps."""

import numpy as np

from pycontrol.scene.model import Lamp
from pycontrol.world.network.model import SignalPlan
from pycontrol.world.timing import WARM_UP_S

_LAMPS = {"G": Lamp.GREEN, "g": Lamp.GREEN, "y": Lamp.YELLOW}
_BLINK_PERIOD_S = 0.7


def get_signal_lamps(plan: SignalPlan, time_s: float) -> list[Lamp]:
    """The lamp of each of the plan's links. SUMO starts the first phase at the plan's offset."""
    phase_ends = np.cumsum(plan.durations)
    phase = int(np.searchsorted(phase_ends[:-1], (time_s + WARM_UP_S - plan.offset) % phase_ends[-1], side="right"))
    # Only a crossing changes from green directly to red. Its green lamp blinks during that clearance phase.
    blink_lamp = Lamp.GREEN if time_s % _BLINK_PERIOD_S < _BLINK_PERIOD_S / 2 else Lamp.NONE
    return [
        blink_lamp if previous_state in "Gg" and current_state == "r" else _LAMPS.get(current_state, Lamp.RED)
        for previous_state, current_state in zip(plan.states[phase - 1], plan.states[phase], strict=True)
    ]
