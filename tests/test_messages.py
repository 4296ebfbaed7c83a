import pickle
import subprocess
import sys

import numpy as np
import pytest
from google.protobuf import descriptor_pool
from numpy.testing import assert_array_equal

from tensorlet.formats import messages, tensors
from tensorlet.formats.errors import Corrupt
from tensorlet.formats.messages.declarations import ENUMS, MESSAGES

KINDS = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?", "c8", "c16"]


def floats(shape, **values):
    return messages.TensorProto(dtype=1, tensor_shape=tensors.shape_proto(shape), **values)


@pytest.mark.parametrize("shape", [(), (1,), (0, 2), (2, 3)])
def test_arrays_go_there_and_back(shape):
    arrays = [np.full(shape, -3).astype(kind) for kind in KINDS] + [np.full(shape, b"a", object)]
    for array in arrays:
        assert_array_equal(tensors.to_array(tensors.to_proto(array)), array, strict=True)


def test_the_last_value_fills_the_shape():
    assert tensors.to_array(floats([4], float_val=[1, 2])).tolist() == [1, 2, 2, 2]
    assert tensors.to_array(floats([2])).tolist() == [0, 0]
    assert tensors.to_array(floats([2**14, 2**14], float_val=[1])).strides == (0, 0)


@pytest.mark.parametrize(
    "values", [{"tensor_content": bytes(8)}, {"float_val": [1, 2]}, {"float_val": [1]}, {}]
)
@pytest.mark.parametrize("shape", [[2**40], [2**62, 2**62], [0, 2**62], [None], None, [1] * 99])
def test_a_shape_that_promises_too_much(shape, values):
    with pytest.raises(Corrupt):
        tensors.to_array(floats(shape, **values))


def test_unknown_fields_survive():
    data = messages.NodeDef(name="x").SerializeToString() + b"\xfa\x07\x03new"
    assert messages.parse(messages.NodeDef, data).SerializeToString() == data


def test_text_and_pickle():
    meta = messages.MetaGraphDef()
    meta.collection_def["assets"].any_list.value.add().Pack(messages.AssetFileDef(filename="é"))
    assert messages.parse_text(messages.MetaGraphDef, messages.as_text(meta)) == meta
    value = messages.Summary.Value(tag="loss", simple_value=1)
    assert pickle.loads(pickle.dumps(value)) == value


def test_tensorflow_may_declare_the_same_names_in_this_process():
    ours = messages.GraphDef.DESCRIPTOR
    assert ours.full_name == "tensorflow.GraphDef"
    with pytest.raises(KeyError):
        descriptor_pool.Default().FindMessageTypeByName(ours.full_name)


def test_protobuf_loads_only_when_it_is_used():
    code = "import sys; from tensorlet import tf; tf.train.Saver; print('google' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_names_and_numbers_are_tensorflows(tf1):
    pool = messages.GraphDef.DESCRIPTOR.file.pool
    found = [pool.FindMessageTypeByName(f"tensorflow.{name}") for name in MESSAGES]
    fields = {
        field.full_name: (field.number, field.type, getattr(field.containing_oneof, "name", None))
        for message in found
        for field in message.fields
        if not message.full_name.startswith("tensorflow.Packed")  # which is our own
    }
    output = tf1(f"""
        from google.protobuf import descriptor_pool
        from tensorflow.core.protobuf import tensor_bundle_pb2
        from tensorflow.core.util import saved_tensor_slice_pb2
        tf.train.Saver, tf.contrib.tensorboard.plugins.projector.ProjectorConfig
        pool = descriptor_pool.Default()
        for name, ours in {fields}.items():
            field = pool.FindFieldByName(name)
            if ours != (field.number, field.type, getattr(field.containing_oneof, "name", None)):
                print(name)
        for name, ours in {ENUMS}.items():
            enum = pool.FindEnumTypeByName("tensorflow." + name.replace("Code", "error.Code"))
            if any(enum.values_by_name[key].number != ours[key] for key in ours):
                print(name)
    """)
    assert output == ""
