import numpy as np

from models.runtime import network, weights_folder
from tests.models.specimens import slip


def test_the_segmenter_read_back_from_its_file_gives_the_same_labels():
    from models.training.exported import load_exported
    from models.training.loop import as_tensor
    from models.training.segmenter.network import Segmenter

    first, second = (np.dstack([255 - slip(writer)[:256, :512]] * 3)[None] for writer in (1, 2))
    segmenter = Segmenter()
    load_exported(segmenter, weights_folder() / "segmenter.tflite", as_tensor(first))
    in_float = segmenter(as_tensor(second)).permute(0, 2, 3, 1).detach().numpy()
    exported = network("segmenter")(second)
    assert (exported > 0).any()
    assert np.corrcoef(in_float.ravel(), exported.ravel())[0, 1] > 0.99
