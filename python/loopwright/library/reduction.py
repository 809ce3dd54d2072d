"""The built-in reductions as objects, for `Reduction`. Each stands for its name, and equals it."""

from __future__ import annotations

from typing import ClassVar


class ReductionOperation:
    """Any of those below. `ReductionOperator` defines one of your own."""

    _name: ClassVar[str]

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (ReductionOperation, str)) and self._name == str(other)

    def __hash__(self) -> int:
        return hash(self._name)


class SumReductionOperation(ReductionOperation):
    _name = "sum"


class ProductReductionOperation(ReductionOperation):
    _name = "product"


class MaxReductionOperation(ReductionOperation):
    _name = "max"


class MinReductionOperation(ReductionOperation):
    _name = "min"


class AnyReductionOperation(ReductionOperation):
    _name = "any"


class AllReductionOperation(ReductionOperation):
    _name = "all"


class ArgMaxReductionOperation(ReductionOperation):
    _name = "argmax"


class ArgMinReductionOperation(ReductionOperation):
    _name = "argmin"


class SegmentedSumReductionOperation(ReductionOperation):
    _name = "segmented(sum)"


class SegmentedProductReductionOperation(ReductionOperation):
    _name = "segmented(product)"


_BUILT_IN = {cls._name: cls for cls in ReductionOperation.__subclasses__()}


def parse_reduction_op(name: str) -> ReductionOperation | None:
    return _BUILT_IN[name]() if name in _BUILT_IN else None
