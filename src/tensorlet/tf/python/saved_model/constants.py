"""The internal name of `tf.saved_model.constants`."""

from tensorlet.tf.saved_model.constants import *
