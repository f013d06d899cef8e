"""The errors that Forestep raises on purpose. Each message is one line that a user can act on."""

import warnings


class ForestepError(Exception):
    """The base of every error below."""


class InputError(ForestepError):
    """An input is missing, damaged, of the wrong kind or past a limit."""


class ModelError(ForestepError):
    """A model cannot be fetched, loaded or run where it was asked to."""


class OutputError(ForestepError):
    """A result cannot be written."""


class ForestepWarning(UserWarning):
    """The result is usable, but something in the input was left out or looks wrong."""


def warn(message: str) -> None:
    warnings.warn(message, ForestepWarning, stacklevel=3)


def one_line(error: BaseException) -> str:
    """The gist of a library's error, without its paragraphs of advice."""
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0]
