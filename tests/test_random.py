import numpy as np
import pytest

from tensorlet import tf
from tensorlet.ops import philox


def test_philox_gives_its_authors_known_answers():
    ones = 2**64 - 1
    assert philox.block(0, 0, 0) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    assert philox.block(ones, ones, ones) == [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]


def test_a_stream_skips_no_word():
    stream = philox.Stream(3, 4)
    words = [word for position in range(600) for word in philox.block(3, 4, position)]
    assert [stream.next() for _ in words] == words


def test_unseeded_streams_differ():
    first, second = philox.Stream(0, 0), philox.Stream(0, 0)
    assert [first.next() for _ in range(4)] != [second.next() for _ in range(4)]


@pytest.mark.parametrize("sample", [tf.random_uniform, tf.random_normal, tf.truncated_normal])
def test_unseeded_ops_differ_by_op_run_and_session(sample, backend):
    ops, session = [sample([8]), sample([8])], tf.Session()
    drawn = [*session.run(ops), *session.run(ops), *tf.Session().run(ops)]
    assert len(np.unique(drawn, axis=0)) == 6


def test_plans_share_an_ops_place_in_its_sequence(backend):
    x = tf.random_uniform([3], seed=1)
    one, other = tf.Session(), tf.Session()
    expected = [one.run(x).tolist() for _ in range(2)]
    assert [other.run(x).tolist(), (-other.run(-x)).tolist()] == expected
