"""The raw IFCB files of each bin, and the particle images in them."""

import io
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pathforge_core.formats.ifcb.adc import read_adc
from pathforge_core.formats.ifcb.names import bin_in, particle_in
from pathforge_core.formats.ifcb.pixels import read_particle
from pathforge_core.model.problem import InputError
from pathforge_core.runtime.cache import read_cached
from pathforge_core.runtime.stamp import Stamped, stamp

_ENDINGS = {".hdr": "header", ".hdr.gz": "header", ".adc": "adc", ".adc.gz": "adc", ".roi": "roi"}


class RawFiles(NamedTuple):
    header: Stamped | None = None
    adc: Stamped | None = None
    roi: Stamped | None = None


def raw_kind(name: str) -> str:
    """Return the field of ``RawFiles`` that a file belongs in, or an empty string."""
    return _ENDINGS.get(name[len(bin_name) :].lower(), "") if (bin_name := bin_in(name)) else ""


def by_bin(paths: Iterable[Path]) -> dict[str, RawFiles]:
    """Group raw files by bin. If two have the same bin and kind, the later one is used."""
    files_by_bin: dict[str, dict[str, Stamped]] = {}
    for path in paths:
        files_by_bin.setdefault(bin_in(path.name), {})[raw_kind(path.name)] = stamp(path)
    return {name: RawFiles(**files) for name, files in files_by_bin.items()}


def particle_png(raw: Mapping[str, RawFiles], sample: str) -> bytes | None:
    """Return a particle's image as a PNG at its original resolution."""
    if (particle := particle_in(sample)) and (files := raw.get(particle[0])):
        with suppress(InputError):
            return _png(files.roi, files.adc, particle[1]) if files.roi and files.adc else None
    return None


def _png(pictures: Stamped, adc: Stamped, roi: int) -> bytes:
    from PIL import Image

    Image.fromarray(read_particle(pictures.path, read_cached(read_adc, adc), roi)).save(
        png := io.BytesIO(), "PNG"
    )
    return png.getvalue()
