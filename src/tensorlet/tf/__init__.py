"""TensorFlow 1's public namespace."""

from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.dtypes import (
    DType,
    as_dtype,
    bool,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    resource,
    string,
    uint8,
    uint16,
    uint32,
    uint64,
)
from tensorlet.graph.errors import OpError
from tensorlet.graph.graph import (
    Graph,
    GraphKeys,
    get_default_graph,
    get_default_session,
    reset_default_graph,
)
from tensorlet.graph.operation import Operation
from tensorlet.graph.scopes import (
    add_to_collection,
    add_to_collections,
    colocate_with,
    control_dependencies,
    device,
    get_collection,
    get_collection_ref,
    name_scope,
)
from tensorlet.graph.seeds import get_seed, set_random_seed
from tensorlet.graph.tensor import IndexedSlices, Tensor
from tensorlet.graph.tensor_shape import Dimension, TensorShape
from tensorlet.ops import operators as _operators
from tensorlet.ops.activations import *
from tensorlet.ops.arithmetic import *
from tensorlet.ops.clipping import *
from tensorlet.ops.division import *
from tensorlet.ops.elementwise import *
from tensorlet.ops.examples import *
from tensorlet.ops.files import *
from tensorlet.ops.filling import *
from tensorlet.ops.gathering import *
from tensorlet.ops.gradients import *
from tensorlet.ops.joining import *
from tensorlet.ops.linalg import *
from tensorlet.ops.padding import *
from tensorlet.ops.parsing import *
from tensorlet.ops.queues import *
from tensorlet.ops.random import *
from tensorlet.ops.readers import *
from tensorlet.ops.reductions import *
from tensorlet.ops.shaping import *
from tensorlet.ops.slicing import *
from tensorlet.ops.sources import *
from tensorlet.ops.sparse import *
from tensorlet.ops.state import *
from tensorlet.ops.summaries import *
from tensorlet.runtime.config import ConfigProto, GPUOptions, GraphOptions, OptimizerOptions
from tensorlet.runtime.session import InteractiveSession, Session

from ._members import MATH as _MATH
from ._members import TOP as _TOP
from ._namespace import missing_names as _missing_names
from .initializers import *
from .tensor_protos import *
from .variable_scopes import *
from .variables import *

__version__ = VERSION = "1.15.5"
half, double = float16, float64
newaxis = None

__getattr__ = _missing_names(
    __name__,
    [
        "app",
        "compat",
        "contrib",
        "data",
        "debugging",
        "distributions",
        "errors",
        "flags",
        "gfile",
        "graph_util",
        "image",
        "io",
        "keras",
        "layers",
        "linalg",
        "logging",
        "lookup",
        "losses",
        "math",
        "metrics",
        "nest",
        "nn",
        "python_io",
        "random",
        "saved_model",
        "sparse",
        "strings",
        "summary",
        "test",
        "train",
    ],
    [
        "AttrValue",
        "Event",
        "GraphDef",
        "MetaGraphDef",
        "NameAttrList",
        "NodeDef",
        "TensorInfo",
        "HistogramProto",
        "RunMetadata",
        "RunOptions",
        "SessionLog",
        "Summary",
        "SummaryMetadata",
    ],
    views=["core", "examples", "python"],
    members={key: f"{_MATH.get(key, '')} {_TOP.get(key, '')}" for key in _MATH | _TOP},
)
