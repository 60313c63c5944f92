"""Features that the user brings, as a .npy file."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crewlabel.errors import InputError


def read_array(path: Path) -> NDArray[Any]:
    """Return the array in a .npy file, memory-mapped so that a large file costs nothing to open."""
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise InputError(f"Cannot read the features {path}: {error.strerror}. Check the path.") from None
    except (ValueError, EOFError):
        raise InputError(
            f"{path} is not a whole .npy file of numbers. Save one array, a row per item, with numpy.save."
        ) from None
