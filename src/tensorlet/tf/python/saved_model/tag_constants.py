"""The internal name of `tf.saved_model.tag_constants`."""

from tensorlet.tf.saved_model.tag_constants import *
