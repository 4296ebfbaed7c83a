"""The older name of `tf.flags`."""

from tensorlet.tf.flags import *
