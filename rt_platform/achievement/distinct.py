"""Children who sat the same things are worked on once."""

import numpy as np


def distinct_rows(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of a boolean matrix, the first row of each kind, and each row's kind."""
    packed = np.ascontiguousarray(np.packbits(matrix, axis=1))
    rows = packed.view(f"V{packed.shape[1]}").ravel()
    return np.unique(rows, return_index=True, return_inverse=True)[1:]
