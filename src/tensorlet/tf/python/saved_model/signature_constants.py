"""The internal name of `tf.saved_model.signature_constants`."""

from tensorlet.tf.saved_model.signature_constants import *
