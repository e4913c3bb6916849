"""A torch module to an int8 TFLite file, checked against its float self."""

import io
import logging
import tempfile
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from models.runtime import Network

LEAST_AGREEMENT = 0.97
"""The correlation between int8 and float outputs below which an export has failed."""

log = logging.getLogger(__name__)


def export(module: torch.nn.Module, samples: Sequence[NDArray], path: Path) -> float:
    """Quantise `module`, which has one input and one output, and return how well the file agrees with it.

    The samples are float batches of one shape, channels last, and set the range of every tensor.
    A module on images gets its channels moved last on both ends.
    """
    import litert_torch
    from ai_edge_quantizer import quantizer, recipe

    batches = [np.ascontiguousarray(sample, np.float32) for sample in samples]
    # The converter misreads a transposed convolution whose weights lie channels last.
    module = module.to(memory_format=torch.contiguous_format).float().eval()
    if batches[0].ndim == 4:
        module = litert_torch.to_channel_last_io(module, args=[0], outputs=[0]).eval()
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        in_float = f"{folder}/float.tflite"
        litert_torch.convert(module, (torch.from_numpy(batches[0]),)).export(in_float)
        converter = quantizer.Quantizer(in_float, recipe.static_wi8_ai8())
        # Calibrating on all samples at once would average their ranges, and so clip the activations.
        ranges = [converter.calibrate({"serving_default": [{"args_0": batch}]}, num_threads=1) for batch in batches]
        widest = {
            name: first
            | {"min": np.min([each[name]["min"] for each in ranges], 0)}
            | {"max": np.max([each[name]["max"] for each in ranges], 0)}
            for name, first in ranges[0].items()
            if first
        }
        quantised = converter.quantize(ranges[0] | widest, enable_progress_bar=False, enable_progress_report=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(quantised.quantized_model))

    exported = Network(path)
    with torch.no_grad():
        wanted = np.concatenate([module(torch.from_numpy(batch)).numpy().ravel() for batch in batches])
    agreement = float(np.corrcoef(wanted, np.concatenate([exported(batch).ravel() for batch in batches]))[0, 1])
    log.info("%s: %d kB, correlation with float %.4f", path.name, path.stat().st_size // 1000, agreement)
    if agreement < LEAST_AGREEMENT:
        path.unlink()
        raise ArithmeticError(f"{path.name} does not agree with its float model: correlation {agreement:.3f}")
    return agreement
