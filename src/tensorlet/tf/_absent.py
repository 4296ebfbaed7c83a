"""What to tell a user about a name that Tensorlet lacks."""

import difflib
import re
from collections.abc import Iterable

# Each pattern is searched for in the name after `tf.`. The first that is found gives the advice.
_SET_ASIDE = {
    r"(^|\.)tpu|TPU": "There is no support for TPUs. Run the graph in a tf.Session.",
    r"feature_column|_column$|_columns(_|$)": (
        "Feature columns are not supported. Build the inputs with tf.one_hot, "
        "tf.nn.embedding_lookup and tf.concat."
    ),
    r"estimator|^contrib\.learn\..*(Estimator|Classifier|Regressor|Experiment|RunConfig|ModeKeys)"
    r"|^contrib\.(tensor_forest|boosted_trees|factorization)": (
        "Estimators are not supported. Train the model with tf.train.MonitoredTrainingSession, "
        "or with tf.keras."
    ),
    r"keras\.applications|slim\.nets": (
        "There are no ready-made models. Build the network and load its weights, or import its "
        "frozen graph with tf.import_graph_def."
    ),
    r"eager|^(GradientTape|function|autograph)$|^train\.Checkpoint(Manager)?$": (
        "There is no eager mode. Build a graph, differentiate it with tf.gradients, run it in a "
        "tf.Session, and save it with tf.train.Saver."
    ),
    r"(^|\.)distribute$|server_lib|create_local_cluster"
    r"|^train\.(Server|ClusterSpec|replica_device_setter|SyncReplicas|WorkerSession)": (
        "Training runs in one process, without servers. Use tf.Session(), which threads may share."
    ),
    r"^(complex|as_complex|real$|imag$|conj$|angle$|i?r?fft|signal$|spectral$)": (
        "There are no complex tensors. Keep the real and imaginary parts apart, or call NumPy "
        "through tf.py_func."
    ),
}


def advice(name: str, siblings: Iterable[str]) -> str:
    """`name` starts with `tf.`, and `siblings` are the names that its module does have."""
    for pattern, text in _SET_ASIDE.items():
        if re.search(pattern, name.removeprefix("tf.")):
            return text
    module, _, last = name.rpartition(".")
    by_lower_case = {sibling.lower(): sibling for sibling in siblings}
    for near in difflib.get_close_matches(last.lower(), by_lower_case, 1, 0.8):
        return f"Did you mean {module}.{by_lower_case[near]}?"
    return "Look for another way in docs/supported.md; tf.py_func runs any Python function."
