"""The internal name of `tf.saved_model.signature_def_utils`."""

from tensorlet.tf.saved_model.signature_def_utils import *
