"""What decoding needs of a model, be it here or on a server."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Tokens = tuple[int, ...]


class Distribution(Protocol):
    @property
    def probabilities(self) -> NDArray[np.float32]:
        """Of each token coming next."""


class NextTokenModel(Protocol):
    """Continues one prompt."""

    def after(self, answer: Tokens, draft: Callable[[], list[int]] = list) -> Distribution: ...

    def after_each(self, answers: Sequence[Tokens]) -> Sequence[Distribution]: ...
