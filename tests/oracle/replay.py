"""Records the graphs and runs of a row of the table, so that another runtime can repeat them.

It must work on Python 3.7.
"""

import base64
import threading
from unittest import mock

import numpy as np
from oracle import table

# What these give depends on files that the row has since deleted.
FILE_OPS = {
    "ReadFile",
    "InitializeTableFromTextFileV2",
    "MatchingFiles",
    "ReaderReadV2",
    "ReaderReadUpToV2",
    "SaveV2",
    "SaveSlices",
    "RestoreV2",
}
# These call into the process that built the graph.
PYTHON_OPS = {"PyFunc", "PyFuncStateless"}


def _leaves(tf, nest):
    if isinstance(nest, (tf.IndexedSlices, tf.SparseTensor)):
        nest = [nest.values, nest.indices]
    if isinstance(nest, dict):
        nest = list(nest.values())
    if isinstance(nest, (list, tuple)):
        return [leaf for item in nest for leaf in _leaves(tf, item)]
    return [nest]


def _array(plain):
    items = [x[2:].encode("latin-1") if isinstance(x, str) else x for x in plain["items"]]
    return np.array(items, plain["dtype"]).reshape(plain["shape"])


def _values(values):
    return table.plain([None if x is None else np.asarray(x, _kind(x)) for x in values])


def _kind(value):
    return object if isinstance(value, bytes) else None


def _is_repeatable(node):
    is_unseeded = "seed" in node.attr and not (node.attr["seed"].i or node.attr["seed2"].i)
    # On a CPU, TensorFlow has no kernel for the gradient of a dilated convolution.
    if (
        "Backprop" in node.op
        and "dilations" in node.attr
        and max(node.attr["dilations"].list.i) > 1
    ):
        return False
    # Case runs functions from the graph's library, which Tensorlet does not.
    return node.op not in {*FILE_OPS, *PYTHON_OPS, "Case"} and not is_unseeded


def record(tf, case):
    """For each of the row's sessions, its graph, and those of its runs that can be repeated."""
    sessions, threaded = {}, set()
    run = tf.Session.run

    def recorded_run(session, fetches, feed_dict=None, *options, **more_options):
        runs, graph = sessions.setdefault(session, []), session.graph
        if threading.current_thread() is not threading.main_thread():
            # A queue runner may have a stand-in for the session.
            threaded.add(graph)
        if graph in threaded:
            return run(session, fetches, feed_dict)
        flat = [graph.as_graph_element(x) for x in _leaves(tf, fetches)]
        feeds = {}
        for key, value in (feed_dict or {}).items():
            if isinstance(key, tf.SparseTensor):
                feeds.update(zip([key.indices, key.values, key.dense_shape], value))
            else:
                feeds[graph.as_graph_element(key)] = value
        # A run that fails changes nothing that these rows look at afterwards.
        result, values = run(session, [fetches, flat], feed_dict)
        arrays = {x.name: _fed(tf, x, value) for x, value in feeds.items()}
        runs.append([[x.name for x in flat], table.plain(arrays), _values(values)])
        return result

    with mock.patch.object(tf.Session, "run", recorded_run):
        case.observe(tf)
    recordings = []
    for session, runs in sessions.items():
        graph_def = session.graph.as_graph_def(add_shapes=True)
        is_repeatable = session.graph not in threaded and all(map(_is_repeatable, graph_def.node))
        encoded = base64.b64encode(graph_def.SerializeToString()).decode()
        recordings.append({"graph": encoded, "runs": runs if is_repeatable else []})
    return recordings


def _fed(tf, tensor, value):
    array = np.array(value, tensor.dtype.as_numpy_dtype)
    if array.dtype.kind == "O":
        array.flat = [tf.compat.as_bytes(x) for x in array.flat]
    return array


def repeat(tf, recording):
    """Imports the graph, and gives the values of each run."""
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(tf.GraphDef.FromString(base64.b64decode(recording["graph"])), name="")
        return [
            _values(session.run(fetches, {name: _array(x) for name, x in feeds.items()}))
            for fetches, feeds, _ in recording["runs"]
        ]


def rows():
    return {
        family + "-" + name: case
        for family in table.FAMILIES
        for name, case in table.cases(family).items()
        if not getattr(case, "fails", False)
    }


def attempt(action, *arguments):
    """The result, or else the error as text, so that one subprocess can report on every row."""
    try:
        return action(*arguments)
    except Exception as error:
        return repr(error)[:1000]
