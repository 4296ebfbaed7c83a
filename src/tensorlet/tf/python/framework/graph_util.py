"""The internal name of `tf.graph_util`."""

from tensorlet.tf.graph_util import *
