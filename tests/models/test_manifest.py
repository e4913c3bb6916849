import pytest

from models import manifest
from models.manifest import MANIFEST_FILE, Manifest
from models.runtime import weights_folder


def test_the_shipped_manifest_is_up_to_date():
    """If this fails, run: python -m appliance.system.selftest --record"""
    assert (weights_folder() / MANIFEST_FILE).read_text() == Manifest.of_folder().to_json()


@pytest.mark.parametrize(
    ("name", "shapes_a_profile"),
    [
        ("calibration-latin.npz", False),
        ("ensemble-signature.tflite", False),
        ("segmenter.tflite", True),
        ("style-arabic.npz", True),
        ("something-new.tflite", True),
    ],
)
def test_a_changed_file_changes_the_version_of_its_own_stage(own_weights, name, shapes_a_profile):
    before = Manifest.of_folder()
    (own_weights / name).write_bytes(b"other weights")
    after = Manifest.of_folder()
    assert (after.extraction_version != before.extraction_version) == shapes_a_profile
    assert (after.calibration_version != before.calibration_version) != shapes_a_profile
    assert after.model_version != before.model_version


def test_a_new_revision_of_the_code_is_a_new_extraction_version(monkeypatch):
    shipped = Manifest.of_folder()
    before = shipped.extraction_version
    monkeypatch.setattr(manifest, "EXTRACTION_REVISION", manifest.EXTRACTION_REVISION + 1)
    assert shipped.extraction_version != before
