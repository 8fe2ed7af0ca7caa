"""Early stopping: a rehearsal on most of the rows finds how long to train on all of them."""

from dataclasses import dataclass, field

import numpy as np

_FEWEST_ROWS = 30


def rehearsal_rows(count: int, random: np.random.RandomState) -> tuple[np.ndarray, np.ndarray] | None:
    """Four fifths of the rows to train on and the rest to test, or None if there are too few to tell anything."""
    if count < _FEWEST_ROWS:
        return None
    tested = random.permutation(count) < count // 5
    return np.flatnonzero(~tested), np.flatnonzero(tested)


@dataclass
class Patience:
    """Watches a loss, which has stalled once `steps` steps have lowered its least value by less than `tol`."""

    steps: int
    tol: float
    """A share of that value, or of a hundredth of the first loss when the loss is going to 0."""
    losses: list[float] = field(default_factory=list)

    def record(self, loss: float) -> bool:
        """Whether the loss has now stalled."""
        self.losses.append(loss)
        return self.stalled

    @property
    def stalled(self) -> bool:
        if len(self.losses) <= self.steps:
            return False
        before, now = min(self.losses[: -self.steps]), min(self.losses)
        return before - now <= self.tol * (now + self.losses[0] / 100)

    @property
    def best(self) -> int:
        """The position of the least loss."""
        return int(np.argmin(self.losses))
