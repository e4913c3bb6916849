"""An int8 TFLite file back to the torch module that it was exported from, so that its training can go on."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from ai_edge_litert.interpreter import Interpreter
from torch import nn

KERNEL_SPREAD = 0.08
"""Kernels before a batch normalisation are scaled to this root mean square, for which the learning rates are set."""


def _convolutions_in(path: Path) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """Yield each convolution's kernel, shaped (outputs, inputs, rows, columns), and its bias, in the order of use."""
    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()
    scales = {each["index"]: each["quantization_parameters"]["scales"] for each in interpreter.get_tensor_details()}

    def real(index: int) -> torch.Tensor:
        return torch.from_numpy((interpreter.get_tensor(index).T * scales[index]).T.astype(np.float32))

    for operator in interpreter._get_ops_details():
        if "CONV" in operator["op_name"]:
            yield real(operator["inputs"][1]).permute(0, 3, 1, 2), real(operator["inputs"][-1])


@torch.no_grad()
def load_exported(module: nn.Module, path: Path, images: torch.Tensor) -> None:
    """Give a convolutional module the file's weights, by running it once on some typical images.

    The export folded each batch normalisation into the convolution before it. They are parted again, with the
    statistics of these images.
    """
    convolutions = _convolutions_in(path)
    folded = []

    def load_convolution(layer: nn.Conv2d | nn.ConvTranspose2d, _: object) -> None:
        kernel, bias = next(convolutions)
        if layer.bias is None:
            gain = kernel.square().mean((1, 2, 3)).sqrt().clamp(min=1e-6) / KERNEL_SPREAD
            layer.weight.copy_(kernel / gain[:, None, None, None])
            folded.append((gain, bias))
        else:
            layer.weight.copy_(kernel.transpose(0, 1) if layer.transposed else kernel)
            layer.bias.copy_(bias)

    def load_normalisation(layer: nn.BatchNorm2d, inputs: tuple[torch.Tensor]) -> None:
        gain, bias = folded.pop()
        layer.running_mean.copy_(inputs[0].mean((0, 2, 3)))
        layer.running_var.copy_(inputs[0].var((0, 2, 3)) + 1e-3)
        layer.weight.copy_(gain * (layer.running_var + layer.eps).sqrt())
        layer.bias.copy_(bias + gain * layer.running_mean)

    loaders = {nn.Conv2d: load_convolution, nn.ConvTranspose2d: load_convolution, nn.BatchNorm2d: load_normalisation}
    hooks = [each.register_forward_pre_hook(loaders[type(each)]) for each in module.modules() if type(each) in loaders]
    module.eval()(images)
    for hook in hooks:
        hook.remove()
