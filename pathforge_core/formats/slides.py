"""Whole-slide files, through OpenSlide.

Only the pyramid and its scale are read. A slide's label, macro image and other properties can hold
the patient's name.
"""

import sys
import threading
from contextlib import nullcontext, suppress
from pathlib import Path

from pathforge_core.formats import limits
from pathforge_core.formats.files import reading
from pathforge_core.formats.picture import WHOLE_PICTURE, Box, Picture, as_jpeg, on_white
from pathforge_core.model.numbers import parse_number
from pathforge_core.model.problem import refuse
from pathforge_core.runtime.cache import note_failure

#: The formats that PathForge looks for, besides a folder of DICOM files.
SLIDE_SUFFIXES = (".svs", ".ndpi", ".tiff", ".tif", ".mrxs")
#: Regions with more pixels are read one at a time, so that their memory does not add up.
_LARGE_PIXELS = 4_000_000
_one_large_region = threading.Lock()


def read_slide(path: Path, side: int, box: Box = WHOLE_PICTURE) -> Picture:
    """Read a part of a slide, from the coarsest level that gives ``side`` pixels across it."""
    from PIL import ImageCms

    try:
        import openslide
    except ImportError:
        note_failure()
        remedy = 'Install this package with its extra, "[slides]".'
        raise refuse("no-openslide", "Slide files need OpenSlide", remedy) from None

    # A handle fails for good after one damaged tile, so each picture gets its own.
    with reading(path, sys.maxsize), openslide.OpenSlide(path) as slide:
        left, top, width, height = box.in_pixels(slide.dimensions)
        level = slide.get_best_level_for_downsample(max(width, height) / side)
        across, down = (max(1, round(x / slide.level_downsamples[level])) for x in (width, height))
        if across * down > limits.SLIDE_LEVEL_PIXELS:
            cause = (
                f"The slide has no level under {across:,} × {down:,} pixels to make a picture of"
            )
            raise refuse("flat-slide", cause, "Save it as a pyramid, or give `thumbnails`.")
        with _one_large_region if across * down > _LARGE_PIXELS else nullcontext():
            region = slide.read_region((left, top), level, (across, down))
            region.thumbnail((side, side))
        image = on_white(region)
        if profile := slide.color_profile:
            with suppress(ImageCms.PyCMSError):  # A faulty profile leaves the colours as scanned.
                ImageCms.profileToProfile(
                    image, profile, ImageCms.createProfile("sRGB"), inPlace=True
                )
        microns = parse_number(slide.properties.get(openslide.PROPERTY_NAME_MPP_X, ""))
        scale = microns if microns > 0 else None
        return Picture(as_jpeg(image), slide.dimensions, scale, tuple(slide.level_downsamples))
