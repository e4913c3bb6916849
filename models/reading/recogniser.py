"""Runs a script's int8 line recogniser."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.reading.segmenting.lines import LineImage
from models.reading.strip import FRAME, HEIGHT, Course, course_of, shrink, straighten
from models.runtime import Floats, network
from models.scripts import ScriptName
from scanner.page import Raster

BETWEEN_LINES = 9
"""Blank frames between the lines of a page, which go through the network as one strip."""


@dataclass(frozen=True, eq=False)
class Recognised:
    image: LineImage
    course: Course
    strip: Raster
    frames: Floats
    """The natural-log probability of each label, a row for each frame."""


def recognise(images: Sequence[LineImage], script: ScriptName, courses: Sequence[Course] = ()) -> list[Recognised]:
    """Each image along its own course, unless one is given for each."""
    if not images:
        return []
    courses = courses or [course_of(image.mask, script) for image in images]
    strips = [shrink(straighten(image.mask, course)) for image, course in zip(images, courses, strict=True)]
    blank = np.zeros((HEIGHT, BETWEEN_LINES * FRAME), np.uint8)
    page = np.hstack([part for strip in strips for part in (blank, strip)] + [blank])
    scores = network(f"recogniser-{script}")(page[None, :, :, None])[0, 0]
    scores -= scores.max(1, keepdims=True)
    scores -= np.log(np.exp(scores).sum(1, keepdims=True))
    ends = np.cumsum([BETWEEN_LINES + course.frames for course in courses])
    return [
        Recognised(image, course, strip, scores[end - course.frames : end])
        for image, course, strip, end in zip(images, courses, strips, ends, strict=True)
    ]
