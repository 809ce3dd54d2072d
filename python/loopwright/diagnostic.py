"""Exceptions and warnings, under loopy's names. Every refusal is a `LoopyError`."""


class LoopyWarningBase(UserWarning):
    """Any warning about a kernel."""


class LoopyWarning(LoopyWarningBase):
    """Something may be wrong, and could not be proved either way."""


class LoopyAdvisory(LoopyWarningBase):
    """Never given; kept for the warning filters of loopy's users."""


class ParameterFinderWarning(LoopyWarning):
    """Never given: a size that cannot be solved for is an error."""


class DirectCallUncachedWarning(LoopyWarning):
    """Never given: a kernel keeps what it has built, whether or not it is called through an executor."""


class WriteRaceConditionWarning(LoopyWarning):
    """Two work-items may touch one element. A race that is proved is an error."""


class LoopyError(RuntimeError):
    """A kernel, a step or a call is refused. The text is the one that the command line prints."""


def _warning_class(name: str) -> type[LoopyWarning]:
    return WriteRaceConditionWarning if name == "possible_race" else LoopyWarning
