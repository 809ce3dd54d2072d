"""The targets that a kernel's source can be written for. Their parameters are accepted, and have no effect."""

from __future__ import annotations

from typing import Any, ClassVar

from loopwright import _core


class TargetBase:
    """Chooses the language of `generate_code_v2`, and the device of a call that names none."""

    _name: ClassVar[str]  # the library's
    _function: ClassVar[str]  # that makes it in scripts

    def _simplified(self) -> Any:
        from loopwright._catalog import call

        return call(self._function)

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other)

    def __hash__(self) -> int:
        return hash(type(self).__name__)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class CFamilyTarget(TargetBase):
    """Any of the targets below."""


class CTarget(CFamilyTarget):
    """C with OpenMP."""

    _name, _function = "c", "CTarget"

    def __init__(self, fortran_abi: bool = False) -> None:
        if fortran_abi:
            _core.refuse("the C target cannot pass scalars by reference", "declare them with VALUE in Fortran")


class CWithGNULibcTarget(CTarget):
    """The same as `CTarget`."""


class ExecutableCTarget(CTarget):
    """The same as `CTarget`. The compiler is the one that the environment variable CC names."""

    def __init__(self, compiler: object = None, fortran_abi: bool = False) -> None:
        super().__init__(fortran_abi)


class ExecutableCWithGNULibcTarget(ExecutableCTarget):
    """The same as `CTarget`."""


class OpenCLTarget(CFamilyTarget):
    """OpenCL C."""

    _name, _function = "opencl", "OpenCLTarget"

    def __init__(self, atomics_flavor: str | None = None, use_int8_for_bool: bool = True) -> None:
        pass


class PyOpenCLTarget(OpenCLTarget):
    """The default. Its source is OpenCL C, and a call runs wherever its queue or its arrays are."""

    def __init__(
        self,
        device: object = None,
        *,
        pyopencl_module_name: str = "_lpy_cl",
        atomics_flavor: str | None = None,
        use_int8_for_bool: bool = True,
        limit_arg_size_nbytes: int | None = None,
        pointer_size_nbytes: int | None = None,
    ) -> None:
        pass


class CudaTarget(CFamilyTarget):
    """CUDA C++."""

    _name, _function = "cuda", "CudaTarget"

    def __init__(self, extern_c: bool = True) -> None:
        pass


_default: TargetBase = PyOpenCLTarget()


def set_default_target(target: TargetBase) -> None:
    """Chooses the target of the kernels that are made from now on without one."""
    global _default
    _default = target_of(target)


def target_of(target: object) -> TargetBase:
    """A target, or the command line's name for one. None is the default."""
    if target is None:
        return _default
    if isinstance(target, TargetBase) and hasattr(target, "_name"):
        return target
    for named in (CTarget(), OpenCLTarget(), CudaTarget()):
        if isinstance(target, str) and target == named._name:
            return named
    _core.refuse(f"{target!r} is no target", 'give one such as lp.CudaTarget(), or "c", "opencl" or "cuda"')
