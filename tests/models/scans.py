"""The same writing, scanned or laid down in other ways."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from models.cleaning.shading import darkness, full_contrast
from scanner.page import Page

FORM_FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf"
"""The segmenter was not trained on this face."""
FORM_LINES = ("Name of the account holder", "Reason for the transfer (in full)", "Date and place", "Form 27/B, page 1")


def resized(grey, factor):
    return cv2.resize(grey, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)


def turned(grey, degrees):
    return np.asarray(Image.fromarray(grey).rotate(degrees, Image.BICUBIC, True, fillcolor=int(np.median(grey))))


def mask_of(grey):
    return np.clip((full_contrast(darkness(grey, cell=8)) - np.float32(25)) / 205, 0, 1)


def inked(grey, ink, paper=255):
    """In an ink and on a paper of these grey levels."""
    return (paper - mask_of(grey) * (paper - ink)).astype(np.uint8)


def in_pencil(grey):
    grain = np.random.default_rng(0).uniform(0.75, 1, grey.shape).astype(np.float32)
    return (245 - mask_of(grey) * grain * 105).astype(np.uint8)


def printed_form(shape):
    """Captions, rules and a frame, at 300 dpi."""
    image = Image.new("L", shape[::-1], 255)
    draw, font = ImageDraw.Draw(image), ImageFont.truetype(FORM_FONT, 36)
    draw.rectangle((15, 15, shape[1] - 15, shape[0] - 15), outline=40, width=4)
    for number, top in enumerate(range(30, shape[0], 170)):
        draw.text((40 + 500 * (number % 3), top), FORM_LINES[number % 4], 30, font)
        draw.line((15, top + 140, shape[1] - 15, top + 140), 60, 3)
    return np.asarray(image)


def on_form(grey):
    return cv2.multiply(grey, printed_form(grey.shape), scale=1 / 255)


def stamped(grey, middle, colour=(110, 70, 200)):
    """Press a round stamp onto the sheet, and give the result in RGB."""
    die = Image.new("RGB", grey.shape[::-1], "white")
    draw, font = ImageDraw.Draw(die), ImageFont.truetype(FORM_FONT, 44)
    for radius in (140, 128):
        draw.circle(middle, radius, outline=colour, width=4)
    draw.multiline_text(middle, "BRANCH\nOFFICE", colour, font, anchor="mm", align="center")
    return cv2.multiply(cv2.merge([grey] * 3), np.asarray(die), scale=1 / 255)


def squared(grey):
    y, x = np.indices(grey.shape)
    return np.where((y % 59 < 2) | (x % 59 < 2), np.minimum(grey, 110), grey).astype(np.uint8)


def wire_bound(grey):
    sheet = np.pad(grey, ((0, 0), (200, 0)), constant_values=np.median(grey))
    for y in range(40, len(sheet), 80):
        cv2.ellipse(sheet, (90, y), (70, 22), -10, 30, 330, 50, 6, cv2.LINE_AA)
        cv2.circle(sheet, (155, y), 15, 30, -1, cv2.LINE_AA)
    return sheet


def as_jpeg(grey, quality=60):
    return cv2.imdecode(cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 0)


def photographed(grey):
    """On a dark table, from an angle, in uneven light."""
    height, width = grey.shape
    corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * np.float32([width, height])
    seen = np.float32([[0.14, 0.1], [0.88, 0.13], [0.94, 0.92], [0.07, 0.88]]) * np.float32([width, height])
    photo = cv2.warpPerspective(grey, cv2.getPerspectiveTransform(corners, seen), (width, height), borderValue=70)
    return (photo * np.linspace(0.6, 0.95, width)).astype(np.uint8)


def pasted(background, writing, box, ink=50):
    """The background with the writing fitted into the box, and the box that the writing then fills."""
    mask = mask_of(np.pad(writing, 16, constant_values=np.median(writing)))
    x, y, width, height = cv2.boundingRect((mask > 0.5).view(np.uint8))
    mask = np.clip(resized(mask[y : y + height, x : x + width], min(box[2] / width, box[3] / height) * 0.95), 0, 1)
    height, width = mask.shape
    x, y = box[0] + (box[2] - width) // 2, box[1] + (box[3] - height) // 2
    result = background.copy()
    part = result[y : y + height, x : x + width]
    part[:] = part * (1 - mask * (1 - ink / 255))
    return result, (x, y, width, height)


def overlap(box, other):
    """Intersection over union."""
    sides = [min(box[a] + box[a + 2], other[a] + other[a + 2]) - max(box[a], other[a]) for a in (0, 1)]
    shared = max(sides[0], 0) * max(sides[1], 0)
    return shared / (box[2] * box[3] + other[2] * other[3] - shared)


def pages(*greys):
    return [Page(np.ascontiguousarray(grey)) for grey in greys]


RESCANS = {
    "150 dpi": lambda grey: resized(grey, 0.5),
    "600 dpi": lambda grey: resized(grey, 2),
    "turned 90": np.rot90,
    "turned 180": lambda grey: np.rot90(grey, 2),
    "blue ink": lambda grey: inked(grey, 75),
    "pencil": in_pencil,
    "printed form": on_form,
}
COPIES = {
    "re-saved": as_jpeg,
    "cropped": lambda grey: grey[len(grey) // 8 : len(grey) * 3 // 4, grey.shape[1] // 10 :],
    "rescaled": lambda grey: resized(grey, 0.63),
    "turned": lambda grey: turned(grey, 94),
}
