"""Starts ONNX Runtime so that it shares a machine well."""

import os
from pathlib import Path
from typing import Any


def open_session(graph: Path) -> Any:
    """A session that computes on its caller's thread. Several threads may call it at once."""
    # The runtime reads this on import. Without it, it records usage events for its maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # With no threads of its own, the runtime has none that spin and take cores from the web server.
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
