"""The package's one exception."""


class Error(RuntimeError):
    """A model could not be converted, compiled, loaded or run."""
