"""`ConfigProto`: hints about threads, devices and compiling."""

from dataclasses import dataclass, field


@dataclass(slots=True, kw_only=True)
class GPUOptions:
    per_process_gpu_memory_fraction: float = 0.0
    allow_growth: bool = False
    allocator_type: str = ""
    visible_device_list: str = ""
    force_gpu_compatible: bool = False


@dataclass(slots=True, kw_only=True)
class OptimizerOptions:
    OFF, DEFAULT, ON_1, ON_2 = -1, 0, 1, 2
    L0, L1 = -1, 0

    opt_level: int = L1

    # When on, a plan is compiled at its first run, without waiting to see if it gets hot.
    global_jit_level: int = DEFAULT


@dataclass(slots=True, kw_only=True)
class GraphOptions:
    optimizer_options: OptimizerOptions = field(default_factory=OptimizerOptions)


@dataclass(slots=True, kw_only=True)
class ConfigProto:
    allow_soft_placement: bool = False
    log_device_placement: bool = False
    intra_op_parallelism_threads: int = 0
    inter_op_parallelism_threads: int = 0
    operation_timeout_in_ms: int = 0
    use_per_session_threads: bool = False
    device_count: dict[str, int] = field(default_factory=dict)
    gpu_options: GPUOptions = field(default_factory=GPUOptions)
    graph_options: GraphOptions = field(default_factory=GraphOptions)
