"""The marker for what is left to inference."""

from loopwright import _core


class auto:
    """Stands for a type, a shape or an offset that is to be inferred. The class itself is the value."""

    _constant = _core.Object.auto()
