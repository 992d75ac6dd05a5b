"""Writes the files beside it. It needs numpy, ml_dtypes and safetensors."""

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

x = np.arange(8, dtype=np.float32).reshape(2, 4)
arrays = {
    "x": x,
    "layer//0:twice": 2 * x,
    "thirds": x.astype(np.float64) / 3,
    "huge": np.full(8, 1e300),
    "bf16": x.astype(ml_dtypes.bfloat16),
    "f8e4m3": x.astype(ml_dtypes.float8_e4m3fn),
    "f8e5m2": x.astype(ml_dtypes.float8_e5m2),
}
save_file(arrays, "w.safetensors", metadata={"about": "small arrays"})
np.savez("stored.npz", **arrays)
np.savez_compressed("packed.npz", **arrays)
np.savez_compressed("one.npz", x)
for name in "thirds", "bf16", "f8e4m3", "f8e5m2":
    np.save(name, arrays[name])
