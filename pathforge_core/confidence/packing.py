"""Packing many thresholds into one short URL parameter. Links depend on this format.

Streamlit drops a query with over 1,000 parameters, and nginx a request line over 8 kB. The
value is URL-safe base64 of deflated JSON: ``[classes, thresholds, temperature, decision]``.
``classes`` lists the names. If that would be too long it is their digest instead, and the
thresholds follow the run's sorted class names, with null for a missing one.
"""

import base64
import json
import zlib
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from pathforge_core.confidence.split import HIGHEST_TEMPERATURE, LOWEST_TEMPERATURE
from pathforge_core.confidence.threshold_config import Imported
from pathforge_core.model.decisions import DecisionRule
from pathforge_core.model.evaluation import fingerprint
from pathforge_core.model.numbers import parse_number

_MAX_LENGTH_WITH_NAMES = 2000
_MAX_PARAMETERS = 900
_MAX_BYTES = 4 * 2**20
_SCHEMA: TypeAdapter[Any] = TypeAdapter(
    tuple[
        list[str] | str,
        list[Annotated[float, Field(ge=0, le=1)] | None],
        Annotated[float, Field(ge=LOWEST_TEMPERATURE, le=HIGHEST_TEMPERATURE)] | None,
        DecisionRule | None,
    ]
)


def pack(given: Imported, labels: Sequence[str] = ()) -> str:
    """Encode thresholds for a URL.

    Without the run's ``labels``, class names are always included.
    """
    thresholds, stated = dict(given.thresholds), (given.temperature, given.decision)
    named = _encoded(list(thresholds), list(thresholds.values()), *stated)
    if len(named) <= _MAX_LENGTH_WITH_NAMES or not labels:
        return named
    return _encoded(fingerprint(list(labels)), list(map(thresholds.get, sorted(labels))), *stated)


def unpack(packed: str, labels: Sequence[str]) -> Imported | None:
    """Decode thresholds. Return None if the text is corrupt or was made for other classes."""
    if not (parts := decoded(packed)):
        return None
    names, values, temperature, decision = parts
    if isinstance(names, str):
        names = sorted(labels) if names == fingerprint(list(labels)) else []
    if len(names) != len(values):
        return None
    thresholds = tuple(pair for pair in zip(names, values, strict=True) if pair[1] is not None)
    return Imported(thresholds, temperature, decision)


def decoded(packed: str) -> Any:
    """Return the four parts of packed text, or None if it is corrupt."""
    try:
        data = zlib.decompressobj().decompress(base64.urlsafe_b64decode(f"{packed}=="), _MAX_BYTES)
        return _SCHEMA.validate_json(data)
    except (ValueError, zlib.error):
        return None


def parse_threshold(given: str) -> tuple[str, float] | None:
    """Parse a single threshold in the form ``class:threshold``."""
    label, _, number = given.rpartition(":")
    return (label, value) if label and 0 <= (value := parse_number(number)) <= 1 else None


def with_few_parameters(query: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Pack a query's ``set`` parameters into one if their number approaches Streamlit's limit."""
    overrides = {
        value: pair for name, value in query if name == "set" and (pair := parse_threshold(value))
    }
    if len(overrides) <= _MAX_PARAMETERS:
        return query
    rest = [(name, value) for name, value in query if name != "set" or value not in overrides]
    return [*rest, ("set", pack(Imported(tuple(overrides.values()))))]


def _encoded(*parts: object) -> str:
    data = zlib.compress(json.dumps(parts, separators=(",", ":")).encode(), 9)
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
