"""CPU time and peak memory of reading colour A4 in each format, each in a fresh process."""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pypdfium2
from PIL import Image

from scanner.specimens import Specimen, draw
from tests.scanner.forms import saved

READER = """
import re, sys, time, pathlib, scanner.files
started = time.process_time()
count = sum(1 for _ in scanner.files.read_pages(pathlib.Path(sys.argv[1])))
peak = re.search(r"VmHWM:\\s+(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]
print(f"{(time.process_time() - started) / count:5.2f} s a page {int(peak) / 1000:5.0f} MB")
"""
FORMATS = {
    "JPEG": {"quality": 90},
    "PNG": {"compress_level": 1},
    "TIFF": {},
    "WEBP": {"method": 0},
    "PDF": {"resolution": 300},
}


def colour_a4(dpi):
    grey = np.vstack([draw(Specimen(1, sheet=sheet)).grey for sheet in range(2)])
    grain = np.random.default_rng(0).integers(0, 4, grey.shape, np.uint8)
    image = Image.fromarray(np.dstack([grey - grain, grey - grain, grey // 2 + 120]))
    return image.resize((2480 * dpi // 300, 3508 * dpi // 300), Image.Resampling.BILINEAR)


def repeated(pdf, count):
    document, file = pypdfium2.PdfDocument.new(), io.BytesIO()
    for _ in range(count):
        document.import_pages(pypdfium2.PdfDocument(pdf))
    document.save(file)
    return file.getvalue()


def files():
    for dpi in (300, 600):
        image = colour_a4(dpi)
        for kind, options in FORMATS.items():
            yield f"{kind} at {dpi} dpi", saved(image, kind, **options)
    yield "PDF of 50 pages", repeated(saved(colour_a4(300), "PDF", resolution=300), 50)


if __name__ == "__main__":
    with tempfile.NamedTemporaryFile() as file:
        for name, content in files():
            Path(file.name).write_bytes(content)
            print(f"{name:<18}", subprocess.check_output([sys.executable, "-c", READER, file.name], text=True), end="")
