"""The internal name of `tf.saved_model.utils`."""

from tensorlet.tf.saved_model.utils import *
