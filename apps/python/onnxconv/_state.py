"""What one call of a model hands to the next."""

from typing import Any


class State:
    """Comes from `Model.new_state`. Calls that share one take turns."""

    def __init__(self, native: Any) -> None:
        self._native = native

    def copy(self) -> "State":
        """A state that goes on from here by itself. It shares the memory until either changes."""
        return State(self._native.copy())

    def reset(self) -> None:
        """Starts anew."""
        self._native.reset()

    def __copy__(self) -> "State":
        return self.copy()

    def __deepcopy__(self, memo: object) -> "State":
        return self.copy()
