"""The shipped weights, and LiteRT to run them."""

import os
import threading
from functools import cache
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]

_threads = 1
_silence = threading.Lock()


def use_threads(count: int) -> None:
    """Set how many cores one page may use, before the first page. The answers do not depend on it."""
    global _threads
    _threads = count
    cv2.setNumThreads(count)


def weights_folder() -> Path:
    return Path(os.environ.get("SAMEHAND_WEIGHTS") or Path(__file__).parent / "weights")


def is_trained(family: str) -> bool:
    """Whether the weights hold a calibration for a family of writing, such as `latin` or `signature`."""
    return (weights_folder() / f"calibration-{family}.npz").exists()


def _allocate_quietly(interpreter: Interpreter) -> None:
    """LiteRT announces its delegate on the process's standard error, and has no setting to stop it."""
    with _silence, Path(os.devnull).open("wb") as nowhere:
        standard_error = os.dup(2)
        try:
            os.dup2(nowhere.fileno(), 2)
            interpreter.allocate_tensors()
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)


class Network:
    """An int8 TFLite model with one input and one output, channels last, of any size that its layers allow."""

    def __init__(self, path: Path) -> None:
        self._interpreter = Interpreter(model_path=str(path), num_threads=_threads)
        _allocate_quietly(self._interpreter)
        self._input = self._interpreter.get_input_details()[0]
        self._output = self._interpreter.get_output_details()[0]
        self._shape: tuple[int, ...] = ()
        self._lock = threading.Lock()
        self._grey_levels = self._quantise(np.arange(256, dtype=np.float32) / 255)

    def _quantise(self, values: NDArray) -> NDArray[np.int8]:
        scale, zero = self._input["quantization"]
        return np.clip(np.rint(values / scale) + zero, -128, 127).astype(np.int8)

    def _from_grey(self, batch: NDArray[np.uint8]) -> NDArray:
        return cv2.LUT(batch.reshape(1, -1), self._grey_levels).reshape(batch.shape)

    def quantised(self, batch: NDArray) -> NDArray[np.int8]:
        """The output as the network gives it. A uint8 input stands for 0 to 1."""
        tensor = self._from_grey(batch) if batch.dtype == np.uint8 else self._quantise(batch)
        with self._lock:
            if tensor.shape != self._shape:
                self._interpreter.resize_tensor_input(self._input["index"], tensor.shape)
                self._interpreter.allocate_tensors()
                self._shape = tensor.shape
            self._interpreter.set_tensor(self._input["index"], tensor)
            self._interpreter.invoke()
            return self._interpreter.get_tensor(self._output["index"])

    def real(self, output: NDArray) -> Floats:
        scale, zero = self._output["quantization"]
        return (output.astype(np.float32) - zero) * np.float32(scale)

    def __call__(self, batch: NDArray) -> Floats:
        return self.real(self.quantised(batch))


@cache
def network(name: str) -> Network:
    return Network(weights_folder() / f"{name}.tflite")


@cache
def table(name: str) -> dict[str, NDArray]:
    """The fitted arrays that go with the networks: densities, projections and calibrations."""
    with np.load(weights_folder() / f"{name}.npz") as arrays:
        return dict(arrays)
