"""The time constants that signal timing and traffic share. Time 0 is a sequence's first frame."""

import math

from pycontrol.world.tracks import TRACK_MARGIN_S

STEP_S = 0.2
# The simulation starts this long before time 0, so that queues have formed by the first frame.
WARM_UP_S = 24.0
# Placed actors and camera settings take effect only from this time, which limits their influence on ambient traffic.
SCRIPT_START_S = -10.0
# Times are clamped to this minimum, for any frame rate.
MIN_TIME_S = SCRIPT_START_S + 2 * TRACK_MARGIN_S
# A moving obstacle reserves its path this far ahead. A vehicle that is too close to stop has passed by then.
RESERVATION_S = 3.6


def time_to_step(time_s: float) -> int:
    """The first simulation step at or after a time."""
    return math.ceil(round((time_s + WARM_UP_S) / STEP_S, 6))


def time_to_script_step(time_s: float) -> int:
    return time_to_step(time_s) - time_to_step(SCRIPT_START_S)
