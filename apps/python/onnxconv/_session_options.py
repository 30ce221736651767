"""What scripts for ONNX Runtime set up around a session. Most of it has no effect here."""

import os
from enum import IntEnum
from pathlib import Path

PROVIDER = "CPUExecutionProvider"


class GraphOptimizationLevel(IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class SessionOptions:
    """Takes any of ONNX Runtime's attributes. Only `intra_op_num_threads` counts."""

    def __init__(self) -> None:
        self.intra_op_num_threads = 0
        self.inter_op_num_threads = 0
        self.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_ALL
        self.execution_mode = ExecutionMode.ORT_SEQUENTIAL
        self.enable_cpu_mem_arena = True
        self.enable_mem_pattern = True
        self.log_severity_level = -1
        self._dims: dict[str, int] = {}

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        """The same as the keyword `dim`."""
        self._dims[name] = size

    def add_session_config_entry(self, key: str, value: str) -> None:
        """ONNX Runtime's entries tune its own kernels."""


class RunOptions:
    """Takes any of ONNX Runtime's attributes. None has an effect."""

    def __init__(self) -> None:
        self.log_severity_level = -1


def get_available_providers() -> list[str]:
    return [PROVIDER]


def get_device() -> str:
    return "CPU"


def set_default_logger_severity(severity: int) -> None:
    """The package logs nothing."""


def core_count() -> int:
    """The cores that this process may use. Two threads on one core gain nothing."""
    cores = set()
    for number in os.sched_getaffinity(0):
        siblings = Path(f"/sys/devices/system/cpu/cpu{number}/topology/thread_siblings_list")
        cores.add(siblings.read_text() if siblings.exists() else str(number))
    return len(cores)
