"""The names of bins and of their particles. Times are in UTC."""

import re
from datetime import datetime

BIN = re.compile(r"(?ai:D[0-9]{8}T[0-9]{6}_IFCB[0-9]+|IFCB[0-9]+_[0-9]{4}_[0-9]{3}_[0-9]{6})")
_PARTICLE = re.compile(rf"(?:.*[/\\])?({BIN.pattern})_([0-9]{{1,9}})(?:\.[A-Za-z]+)?", re.DOTALL)


def bin_in(file_name: str) -> str:
    """Return the upper-case bin name that a file's name starts with, or an empty string."""
    return match[0].upper() if (match := BIN.match(file_name)) else ""


def is_old(name: str) -> bool:
    """Return whether a bin uses the old file schema, which the style of its name shows."""
    return name.upper().startswith("IFCB")


def time_of(name: str) -> datetime:
    """Return a bin's time. Raise ``ValueError`` if its digits are not a valid date."""
    if is_old(name):
        return datetime.strptime(name.partition("_")[2], "%Y_%j_%H%M%S")
    return datetime.fromisoformat(name[1:16])


def particle_name(bin_name: str, roi: int) -> str:
    return f"{bin_name}_{roi:05}"


def particle_in(id: str, bin_name: str = "") -> tuple[str, int] | None:
    """Parse a particle's name or image path into its bin and ROI number, or return None.

    A bare number is accepted if ``bin_name`` is given.
    """
    if match := _PARTICLE.fullmatch(id):
        return match[1].upper(), int(match[2])
    return (bin_name, int(id)) if bin_name and id.isdecimal() and len(id) < 10 else None
