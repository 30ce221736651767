"""Calls of the C API that may fail, and the objects that they give."""

from collections.abc import Callable

from onnxconv import _c_api
from onnxconv._errors import Error


def checked(function: Callable[..., int | None], *arguments: object) -> int:
    failure = _c_api.Failure()
    if result := function(*arguments, failure):
        return result
    raise Error(failure.message.decode(errors="replace"))


class Handle:
    def __init__(self, address: int, destroy: Callable[[int], None]) -> None:
        self.address, self._destroy = address, destroy

    def __del__(self) -> None:
        self._destroy(self.address)
