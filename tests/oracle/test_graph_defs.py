"""Every row of the table, and its gradients, by way of a GraphDef."""

import base64
import copy
import json
import re

import pytest
from oracle import replay, table
from oracle.test_oracle import assert_same

from tensorlet import tf
from tensorlet.formats import messages
from tensorlet.graph import exporting, signature
from tensorlet.ops import catalog

ROWS = replay.rows()
# Tensorlet builds these from other ops, so it cannot run TensorFlow's own node for them.
COMPOSED = re.compile(
    "Sparse|.*Iterator|.*HSV|Adjust|StaticRegex|Xlogy|Xdivy"
    "|UnravelIndex|StridedSliceAssign|EnsureShape|CTC|CropAndResize|BroadcastArgs|NonMax"
)
PRELUDE = f"""
import json, sys
sys.path.insert(0, {str(table.HERE.parent)!r})
from oracle import replay
tf.logging.set_verbosity(tf.logging.ERROR)
"""


def tags_of(plain):
    """Equal summaries need not be equal bytes: compressors differ, and so may a zero's sign."""
    if isinstance(plain, list):
        return list(map(tags_of, plain))
    if isinstance(plain, dict) and plain["dtype"] == "object" and not plain["shape"]:
        summary = tf.Summary.FromString(plain["items"][0][2:].encode("latin-1"))
        return [
            [x.tag, x.WhichOneof("value"), str(x.simple_value + 0), x.histo.num]
            for x in summary.value
        ]
    return plain


def assert_repeated(name, recordings, results):
    for recording, values in zip(recordings, results):
        expected = [run[2] for run in recording["runs"]]
        if name.startswith("summaries-"):
            values, expected = tags_of(values), tags_of(expected)
        assert_same(values, expected, ROWS[name].tolerance, name)


def assert_all_repeated(recordings, results):
    failures = [
        replay.attempt(assert_repeated, name, recordings[name], results[name]) for name in ROWS
    ]
    assert not any(failures), "\n".join(filter(None, failures))
    assert sum(len(x["runs"]) for row in recordings.values() for x in row) > 2 * len(ROWS)


@pytest.mark.parametrize("name", ROWS)
def test_export_then_import(name):
    case = copy.copy(ROWS[name])
    if isinstance(case, table.Op):
        case.declare = case.declare[-1:]
    recordings = replay.record(tf, case)
    assert_repeated(name, recordings, [replay.repeat(tf, x) for x in recordings])


def test_tensorflow_runs_our_graphs(tf1, tmp_path):
    recordings = {name: replay.record(tf, case) for name, case in ROWS.items()}
    (tmp_path / "rows.json").write_text(json.dumps(recordings))
    program = """
rows = json.load(open("rows.json"))
print(json.dumps({k: [replay.attempt(replay.repeat, tf, x) for x in rows[k]] for k in rows}))
"""
    assert_all_repeated(recordings, json.loads(tf1(PRELUDE + program)))


def has_composed_op(recording):
    graph_def = tf.GraphDef.FromString(base64.b64decode(recording["graph"]))
    types = {node.op for node in graph_def.node} - catalog.op_types().keys()
    return any(map(COMPOSED.match, types))


def test_we_run_tensorflows_graphs(tf1):
    program = "print(json.dumps({k: replay.record(tf, x) for k, x in replay.rows().items()}))"
    recordings = json.loads(tf1(PRELUDE + program))
    recordings = {k: [x for x in recordings[k] if not has_composed_op(x)] for k in ROWS}
    results = {k: [replay.attempt(replay.repeat, tf, x) for x in recordings[k]] for k in ROWS}
    assert_all_repeated(recordings, results)


def test_op_types_are_declared_as_in_tensorflow(tf1, tmp_path):
    tf1("""
        from tensorflow.core.framework.op_def_pb2 import OpList
        from tensorflow.python.framework.op_def_registry import get_registered_ops
        open("ops.pb", "wb").write(OpList(op=get_registered_ops().values()).SerializeToString())
    """)
    listed = messages.OpList.FromString((tmp_path / "ops.pb").read_bytes())
    theirs = {op.name: op for op in listed.op}
    found = [x for name, kind in catalog.op_types().items() for x in mismatches(kind, theirs[name])]
    assert not found, "\n".join(found)


def mismatches(kind, op_def):
    inputs, outputs = signature.parse(kind.signature)
    types = [
        arg.type_attr or arg.type_list_attr or tf.as_dtype(arg.type).name
        for arg in (*op_def.input_arg, *op_def.output_arg)
    ]
    if types != [slot.type for slot in inputs + outputs]:
        yield f"{op_def.name} has the types {types}"
    implied = {*types, *(slot.count_attr for slot in inputs if slot.is_list)}
    for name in kind.attributes.keys() - {attr.name for attr in op_def.attr}:
        yield f"{op_def.name} has no {name}"
    for attr in op_def.attr:
        where = f"{op_def.name}.{attr.name}"
        if attr.name not in implied and attr.name not in kind.attributes:
            yield f"{where} is not declared"
        default = kind.default_attrs.get(attr.name, tf.int32)
        if attr.HasField("default_value"):
            both = attr.default_value, exporting.attr_value(default)
            if len({repr(exporting.read_attr(value)) for value in both}) > 1:
                yield f"{where} has the default {attr.default_value}"
        elif attr.name in kind.default_attrs:
            yield f"{where} has no default"
        allowed = set(attr.allowed_values.list.type)
        # Lists of types, and StringToNumber's, are checked by the ops themselves.
        if allowed and attr.type == "type" and op_def.name != "StringToNumber":
            ours = kind.allowed.get(attr.name, [tf.resource])
            if extra := [x for x in ours if x.as_datatype_enum not in allowed]:
                yield f"{where} does not allow {extra}"
