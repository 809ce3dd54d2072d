"""What loopy's users import from the module of this name."""

from __future__ import annotations

from loopwright.translation_unit import TranslationUnit


def specialize_fortran_division(t_unit: TranslationUnit) -> TranslationUnit:
    """Gives the program as it is: `parse_fortran` has settled which divisions are of integers."""
    return t_unit
