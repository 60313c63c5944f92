"""ONNX Runtime sessions, set up to share a computer well with other work."""

import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any


def open_session(graph: Path, precision: str) -> Any:
    """Return a session that computes on its caller's thread. Several threads may call it at once."""
    onnxruntime = _runtime()
    options = onnxruntime.SessionOptions()
    # With no threads of its own, the runtime has none that spin and take cores from the web server.
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    chosen = providers(onnxruntime.get_available_providers(), precision)
    if "CUDAExecutionProvider" in dict(chosen[:-1]):
        # Without this, the runtime misses the CUDA and cuDNN that pip installs. It prints its complaints, and
        # standard output may be carrying a table.
        with redirect_stdout(sys.stderr):
            onnxruntime.preload_dlls()
    return onnxruntime.InferenceSession(str(graph), options, chosen)


def providers(available: Sequence[str], precision: str) -> list[Any]:
    """Return the execution providers to try: any GPU that the runtime has, and then the CPU.

    A GPU runs without TF32's rounding, and only in float32, since it has no int8 kernels for these graphs.
    """
    gpus = {"CUDAExecutionProvider": {"use_tf32": "0"}, "MIGraphXExecutionProvider": {}}
    usable = [(name, options) for name, options in gpus.items() if name in available and precision == "float32"]
    return [*usable, "CPUExecutionProvider"]


def has_gpu() -> bool:
    """Return whether the installed runtime is one that computes on a GPU."""
    return len(providers(_runtime().get_available_providers(), "float32")) > 1


def _runtime() -> Any:
    # The runtime reads this on import. Without it, it records usage events for its maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime
