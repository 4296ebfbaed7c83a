"""`tf.train`."""

from tensorlet.ops.graph_files import write_graph

from .._namespace import missing_names as _missing_names
from ..summary import FileWriter as SummaryWriter
from ..summary import summary_iterator
from . import queue_runners as queue_runner
from .checkpoint_reader import *
from .checkpoint_state import *
from .coordinator import *
from .inputs import *
from .meta_graph import *
from .optimizers import *
from .queue_runners import *
from .saver import *
from .steps import *

__getattr__ = _missing_names(
    __name__,
    protos=[
        "BytesList",
        "Example",
        "Feature",
        "FeatureList",
        "FeatureLists",
        "Features",
        "FloatList",
        "Int64List",
        "SaverDef",
        "SequenceExample",
    ],
)
