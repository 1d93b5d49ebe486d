"""Turning an exception into a message that names the cause and the remedy."""

import errno
import logging
import os
from traceback import walk_tb

from pathforge_core.model.problem import InputError, Problem
from pathforge_core.runtime.cache import note_failure

REDO = "If it is still being written, wait; otherwise restore it or produce it again."

#: The modules that turn a file's bytes into values. On damaged bytes they can raise any error.
_PARSERS = (
    *("_csv", "json", "yaml", "zipfile", "zlib", "lzma", "charset_normalizer"),
    *("python_calamine", "pyarrow", "h5py", "scipy.io", "PIL", "openslide"),
    *("numpy.lib.format", "numpy.lib._format_impl", "numpy.lib._npyio_impl"),
)
_DETAIL_LENGTH = 200
_log = logging.getLogger(__name__)


def explained(error: Exception) -> Problem:
    """Describe a failure to read or use a file. It is called damaged only if a parser says so.

    Any error but an ``InputError`` may be temporary, so the cache is told not to keep the result.
    """
    if isinstance(error, InputError):
        return error.problem
    note_failure()
    message = str(error).partition("\n")[0][:_DETAIL_LENGTH]
    code = error.errno if isinstance(error, OSError) else None
    if isinstance(error, MemoryError) or code == errno.ENOMEM:
        remedy = "Free some memory or allow the job more, then start it again."
        return Problem("out-of-memory", "The computer ran out of memory", remedy, detail=message)
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return Problem("missing-file", "The file is missing", REDO)
    if isinstance(error, PermissionError):
        return Problem("no-permission", "The file may not be read", "Check its permissions.")
    # A parser that follows a damaged offset seeks to where nothing can be, which is EINVAL.
    if code and code != errno.EINVAL:
        remedy = "Check the disk or network drive, and the job's limits, then start it again."
        return Problem(
            "system-error", f"The system could not read the file ({os.strerror(code)})", remedy
        )
    if isinstance(error, ImportError):
        remedy = "Install PathForge Dashboard again, in an environment of its own."
        return Problem(
            "broken-install", "A library that is needed could not be loaded", remedy, detail=message
        )
    if isinstance(error, UnicodeDecodeError) or _comes_from_parser(error):
        return Problem(
            "damaged", "The file is damaged, unfinished or of another format", REDO, detail=message
        )
    _log.debug("An unforeseen failure", exc_info=error)
    return Problem(
        "bug",
        "PathForge Dashboard ran into an error of its own",
        "Unless the file is plainly of the wrong kind, report this as a bug.",
        detail=f"{type(error).__name__}: {message}",
    )


def _comes_from_parser(error: Exception) -> bool:
    """A compiled parser leaves no frame in the traceback, but has its own classes of error."""
    passed = (frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__))
    modules = (type(error).__module__, *passed)
    return any(f"{module}.".startswith(f"{parser}.") for module in modules for parser in _PARSERS)
