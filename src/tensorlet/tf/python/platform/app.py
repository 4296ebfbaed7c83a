"""The older name of `tf.app`."""

from tensorlet.tf.app import flags, run

__all__ = ["flags", "run"]
