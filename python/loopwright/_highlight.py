"""Source text for a notebook or a terminal. Pygments colours it if it is installed, as it is wherever IPython is."""

from __future__ import annotations

from importlib import import_module
from typing import Any


def as_html(text: str, language: str) -> str:
    import html

    return _highlighted(text, language, "html", noclasses=True, nobackground=True) or f"<pre>{html.escape(text)}</pre>"


def for_terminal(text: str, language: str) -> str:
    return _highlighted(text, language, "terminal") or text


def _highlighted(text: str, language: str, medium: str, **options: Any) -> str | None:
    try:
        lexer = import_module("pygments.lexers").get_lexer_by_name(language)
    except ImportError:
        return None
    formatter = import_module("pygments.formatters").get_formatter_by_name(medium, **options)
    return str(import_module("pygments").highlight(text, lexer, formatter))
