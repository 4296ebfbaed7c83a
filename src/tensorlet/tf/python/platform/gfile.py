"""The older name of `tf.gfile`."""

from tensorlet.tf.gfile import *
