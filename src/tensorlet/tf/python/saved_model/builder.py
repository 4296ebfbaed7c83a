"""The internal name of `tf.saved_model.builder`."""

from tensorlet.tf.saved_model.builder import *
