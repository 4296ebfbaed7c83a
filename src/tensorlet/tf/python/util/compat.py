"""The older name of `tf.compat`."""

from tensorlet.tf.compat import *
