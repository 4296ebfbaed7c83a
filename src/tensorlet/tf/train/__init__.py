"""`tf.train`."""

from tensorlet.ops.graph_files import write_graph

from .._namespace import missing_names as _missing_names
from ..summary import FileWriter as SummaryWriter
from ..summary import summary_iterator
from . import queue_runners as queue_runner
from .coordinator import *
from .inputs import *
from .optimizers import *
from .queue_runners import *
from .steps import *

__getattr__ = _missing_names(
    __name__,
    members={
        "checkpoint_reader": """NewCheckpointReader init_from_checkpoint list_variables
            load_checkpoint load_variable""",
        "checkpoint_state": """checkpoint_exists generate_checkpoint_state_proto
            get_checkpoint_mtimes get_checkpoint_state latest_checkpoint remove_checkpoint
            update_checkpoint_state""",
        "decay": """cosine_decay cosine_decay_restarts exponential_decay inverse_time_decay
            natural_exp_decay piecewise_constant piecewise_constant_decay=piecewise_constant
            polynomial_decay""",
        "hooks": """CheckpointSaverHook CheckpointSaverListener FeedFnHook FinalOpsHook
            LoggingTensorHook NanLossDuringTrainingError NanTensorHook SecondOrStepTimer
            SessionRunArgs SessionRunContext SessionRunHook SessionRunValues StepCounterHook
            StopAtStepHook SummarySaverHook""",
        "meta_graph": "export_meta_graph",
        "meta_import": "import_meta_graph",
        "monitored": """ChiefSessionCreator MonitoredSession MonitoredTrainingSession
            SingularMonitoredSession""",
        "more_optimizers": """AdadeltaOptimizer FtrlOptimizer ProximalAdagradOptimizer
            ProximalGradientDescentOptimizer""",
        "moving_averages": "ExponentialMovingAverage",
        "saver": "Saver",
        "scaffold": "Scaffold SessionManager",
        "supervisor": "LooperThread Supervisor",
    },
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
