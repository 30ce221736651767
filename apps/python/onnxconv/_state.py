"""What one call of a model hands to the next."""

import threading

from onnxconv import _c_api
from onnxconv._handles import Handle, checked


class State:
    """Comes from `Model.new_state`. Calls that share one take turns."""

    def __init__(self, api: _c_api.Api, address: int) -> None:
        self._api = api
        self._handle = Handle(address, api.destroy_state)
        self._lock = threading.Lock()

    def copy(self) -> "State":
        """A state that goes on from here by itself. It shares the memory until either changes."""
        with self._lock:
            return State(self._api, checked(self._api.copy_state, self._handle.address))

    def reset(self) -> None:
        """Starts anew."""
        with self._lock:
            self._api.reset_state(self._handle.address)

    def __copy__(self) -> "State":
        return self.copy()

    def __deepcopy__(self, memo: object) -> "State":
        return self.copy()

    def _run(self, api: _c_api.Api, context: int, *tensors: object) -> None:
        with self._lock:
            checked(api.run_with_state, context, self._handle.address, *tensors)
