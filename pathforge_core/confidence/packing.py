"""Many thresholds as one short URL parameter. Links hold this form, so it must stay readable.

Streamlit drops a query of over 1,000 parameters, and nginx a request line of over 8 kB. The value
is URL-safe base64 of deflated JSON: ``[classes, thresholds, temperature, decision]``. ``classes``
lists the names. Where that would be long it is their digest, and the thresholds, with null for
none, are in the order of the run's sorted class names.
"""

import base64
import json
import zlib
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from pathforge_core.confidence.split import HIGHEST_TEMPERATURE, LOWEST_TEMPERATURE
from pathforge_core.confidence.threshold_config import Imported
from pathforge_core.formats.table import parse_number
from pathforge_core.model.decisions import DecisionRule
from pathforge_core.model.evaluation import fingerprint

_LONGEST_WITH_NAMES = 2000
_MOST_PARAMETERS = 900
_MOST_BYTES = 4 * 2**20
_FORM: TypeAdapter[Any] = TypeAdapter(
    tuple[
        list[str] | str,
        list[Annotated[float, Field(ge=0, le=1)] | None],
        Annotated[float, Field(ge=LOWEST_TEMPERATURE, le=HIGHEST_TEMPERATURE)] | None,
        DecisionRule | None,
    ]
)


def pack(given: Imported, labels: Sequence[str] = ()) -> str:
    """``labels`` are the run's classes. Without them, the names are kept however many they are."""
    thresholds, stated = dict(given.thresholds), (given.temperature, given.decision)
    named = _encoded(list(thresholds), list(thresholds.values()), *stated)
    if len(named) <= _LONGEST_WITH_NAMES or not labels:
        return named
    return _encoded(fingerprint(list(labels)), list(map(thresholds.get, sorted(labels))), *stated)


def unpack(packed: str, labels: Sequence[str]) -> Imported | None:
    """Return None for text that is damaged, or that only a run with other classes can read."""
    try:
        data = zlib.decompressobj().decompress(base64.urlsafe_b64decode(f"{packed}=="), _MOST_BYTES)
        names, values, temperature, decision = _FORM.validate_json(data)
        if isinstance(names, str):
            names = sorted(labels) if names == fingerprint(list(labels)) else []
        pairs = list(zip(names, values, strict=True))
    except (ValueError, zlib.error):
        return None
    thresholds = tuple((name, value) for name, value in pairs if value is not None)
    return Imported(thresholds, temperature, decision)


def spelled(given: str) -> tuple[str, float] | None:
    """Read the plain form of one threshold, ``class:threshold``."""
    label, _, number = given.rpartition(":")
    return (label, value) if label and 0 <= (value := parse_number(number)) <= 1 else None


def with_few_parameters(query: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Pack a query's ``set`` parameters into one, if they come near to being too many."""
    overrides = {value: pair for name, value in query if name == "set" and (pair := spelled(value))}
    if len(overrides) <= _MOST_PARAMETERS:
        return query
    rest = [(name, value) for name, value in query if name != "set" or value not in overrides]
    return [*rest, ("set", pack(Imported(tuple(overrides.values()))))]


def _encoded(*parts: object) -> str:
    data = zlib.compress(json.dumps(parts, separators=(",", ":")).encode(), 9)
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
