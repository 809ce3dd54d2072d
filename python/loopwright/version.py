"""The version of this package, and that of the language which it reads."""

from loopwright import _core

VERSION_TEXT = _core.version
VERSION = tuple(int(part) for part in VERSION_TEXT.split("."))

MOST_RECENT_LANGUAGE_VERSION = (2018, 2)
FALLBACK_LANGUAGE_VERSION = MOST_RECENT_LANGUAGE_VERSION
# loopy's users import this name to choose the language. There is only one, so the import is enough.
LOOPY_USE_LANGUAGE_VERSION_2018_2 = MOST_RECENT_LANGUAGE_VERSION
