"""Characters that users' text may hold, but that a document may not."""

import re

_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def replace_forbidden(text: str) -> str:
    """Replace control characters, and the others that the XML of Word, Excel and SVG forbids."""
    return _FORBIDDEN.sub("\ufffd", text)
