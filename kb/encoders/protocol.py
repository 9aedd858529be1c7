"""What an encoder offers."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from kb.errors import KbError

Vectors = NDArray[np.float32]


class Encoder(Protocol):
    name: str

    def encode(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text."""


class ModelUnavailableError(KbError):
    """The model cannot be had just now; kb goes on with signatures and words."""
