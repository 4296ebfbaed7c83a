"""The internal name of `tf.saved_model.loader`."""

from tensorlet.tf.saved_model.loader import *
