"""How much input is accepted. Each limit is far above real use: see docs/reference/limits.md."""

from pathforge_core.model.problem import refuse

MB = 2**20

TABLE_BYTES = 512 * MB
UNPACKED_WORKBOOK_BYTES = 1024 * MB
TABLE_CELLS = 20_000_000
ARRAY_BYTES = 4096 * MB
PICKLE_BYTES = 128 * MB
PICKLE_STEPS = 4_000_000
BIN_BYTES = 128 * MB
JSON_BYTES = 256 * MB
CONFIG_BYTES = 1 * MB
CONFIG_VALUES = 100_000
NESTING = 32
PICTURE_BYTES = 64 * MB
PICTURE_PIXELS = 50_000_000
#: OpenSlide needs over 8 bytes for each pixel that it scales, which keeps this under 500 MB.
SLIDE_LEVEL_PIXELS = 45_000_000
VOTE_CELLS = 2**26
CLASSES = 25_000
FOLDER_DEPTH = 10
FOLDERS = 200_000
PATTERN_LENGTH = 300


def at_most(limit: int, found: int, what: str) -> None:
    """Raise ``InputError`` if the number ``found`` exceeds ``limit``.

    ``what`` names the things counted.
    """
    if found > limit:
        raise refuse(
            "over-limit",
            f"There are {found:,} {what}, over the limit of {limit:,}",
            "Check that this is the right file, or save a smaller one.",
        )
