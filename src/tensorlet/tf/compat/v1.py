"""`tf.compat.v1` is `tf` itself."""

import sys

from tensorlet import tf

sys.modules[__name__] = tf
