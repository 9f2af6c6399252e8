"""Every field of a dataset as arrays by name, for comparison with what an earlier release read."""

import numpy as np

VIEW_FIELDS = ("rgb", "depth", "sky", "intrinsics", "world_from_camera")
LABEL_FIELDS = (
    *("semantic", "instance", "drivable", "normals", "disparity"),
    *("flow", "flow_valid", "flow_backward", "flow_backward_valid"),
)
CONDITION_FIELDS = ("image", "transmission", "particle_mask", "airlight", "airlight_map", "visibility_m")


def read_arrays(dataset):
    arrays = {}
    for frame in dataset:
        prefix = f"{frame.sequence}.{frame.index}"
        arrays |= {f"{prefix}.{field}": getattr(frame, field) for field in LABEL_FIELDS}
        arrays[f"{prefix}.objects"] = [
            (record.instance, record.label, record.visible_pixels, *record.box_3d.centre) for record in frame.objects
        ]
        for side, view in ("left", frame), ("right", frame.right):
            arrays |= {f"{prefix}.{side}.{field}": getattr(view, field) for field in VIEW_FIELDS}
            for name, condition in view.weather.items():
                arrays |= {f"{prefix}.{side}.{name}.{field}": getattr(condition, field) for field in CONDITION_FIELDS}
    return {name: np.asarray(value, float) for name, value in arrays.items()}
