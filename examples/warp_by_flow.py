"""Predict a frame from the next one with the ground-truth flow, as a check on one's own flow conventions."""

import cv2
import numpy as np

from pycontrol import Simulation

with Simulation("downtown", outputs=["flow"], camera={"width": 640, "height": 360}) as simulation:
    first = simulation.capture()
    simulation.step()
    second = simulation.capture()

rows, columns = np.indices(first.depth.shape, np.float32)
warped = cv2.remap(second.rgb, columns + first.flow[..., 0], rows + first.flow[..., 1], cv2.INTER_LINEAR)
before, after = (cv2.absdiff(image, first.rgb)[first.flow_valid].mean() for image in (second.rgb, warped))
print(f"mean difference in 8-bit codes: {before:.1f} as captured, {after:.1f} after warping")
