"""Small whole-slide files, written as tiled TIFF pyramids that OpenSlide reads."""

import struct
import zlib

import numpy as np

TILE = 256
RED, GREEN, BLUE, BLACK = (200, 0, 0), (0, 200, 0), (0, 0, 200), (0, 0, 0)


def quadrants(width=2048, height=1024):
    """Return pixels that are red and green above, and blue and black below."""
    colors = np.array([[RED, GREEN], [BLUE, BLACK]], np.uint8)
    return colors.repeat(height // 2, axis=0).repeat(width // 2, axis=1)


def write_slide(path, pixels=None, downsamples=(1, 4), microns=0.5):
    pixels = quadrants() if pixels is None else pixels
    levels = [pixels[::step, ::step] for step in downsamples]
    return _write(path, [(level.shape[1::-1], _tiles(level)) for level in levels], microns)


def write_flat_slide(path, side):
    """Write a slide of one level, whose tiles are all the same few bytes."""
    (tile,) = _tiles(np.zeros((TILE, TILE, 3), np.uint8))
    return _write(path, [((side, side), [tile] * (-(-side // TILE)) ** 2)], 0.5)


def _tiles(level):
    padded = np.pad(level, [(0, -level.shape[0] % TILE), (0, -level.shape[1] % TILE), (0, 0)])
    rows, columns = (range(0, size, TILE) for size in padded.shape[:2])
    return [
        zlib.compress(padded[y : y + TILE, x : x + TILE].tobytes()) for y in rows for x in columns
    ]


def _write(path, levels, microns):
    data, link = bytearray(b"II*\0\0\0\0\0"), 4

    def append(chunk):
        data.extend(b"\0" * (len(data) % 2) + chunk)
        return len(data) - len(chunk)

    def entry(tag, kind, *values):
        packed = struct.pack(f"<{len(values)}{'H' if kind == 3 else 'I'}", *values)
        field = packed.ljust(4, b"\0") if len(packed) <= 4 else struct.pack("<I", append(packed))
        return struct.pack("<HHI", tag, kind, len(values) // (2 if kind == 5 else 1)) + field

    for number, ((width, height), tiles) in enumerate(levels):
        offsets, per_centimetre = [append(tile) for tile in tiles], round(10_000 / microns)
        entries = [
            *(entry(254, 4, min(number, 1)), entry(256, 4, width), entry(257, 4, height)),
            *(entry(258, 3, 8, 8, 8), entry(259, 3, 8), entry(262, 3, 2), entry(277, 3, 3)),
            *(entry(282, 5, per_centimetre, 1), entry(283, 5, per_centimetre, 1)),
            *(entry(284, 3, 1), entry(296, 3, 3), entry(322, 3, TILE), entry(323, 3, TILE)),
            *(entry(324, 4, *offsets), entry(325, 4, *map(len, tiles))),
        ]
        start = append(struct.pack("<H", len(entries)) + b"".join(entries) + bytes(4))
        data[link : link + 4], link = struct.pack("<I", start), len(data) - 4
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path
