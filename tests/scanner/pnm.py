"""Real SANE with only its `pnm` backend, which scans a file, or with no backend at all."""

from PIL import Image

from scanner.devices import ipp_usb, process
from scanner.devices.sane import SaneScanner


def private_sane(tmp_path, monkeypatch, backend):
    folder = tmp_path / "sane.d"
    folder.mkdir(exist_ok=True)
    (folder / "dll.conf").write_text(f"{backend}\n")
    monkeypatch.setenv("SANE_CONFIG_DIR", str(folder))
    monkeypatch.setattr(ipp_usb, "STATE_FOLDER", tmp_path / "ipp-usb")
    # SANE's `test` backend sometimes hangs as it is cancelled, and would keep the next test waiting.
    monkeypatch.setattr(process, "PARKING_SECONDS", 6.0)
    return folder


def no_scanner(tmp_path, monkeypatch):
    private_sane(tmp_path, monkeypatch, "")


def pnm_scanner(tmp_path, monkeypatch, image, **options):
    """`image` is a path or an array."""
    private_sane(tmp_path, monkeypatch, "pnm")
    picture = Image.fromarray(image) if hasattr(image, "shape") else Image.open(image).convert("L")
    picture.save(tmp_path / "glass.pnm")
    return SaneScanner("pnm:0", {"filename": str(tmp_path / "glass.pnm"), **options})
