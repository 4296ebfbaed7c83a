"""`tensorflow.core.framework.types_pb2`: DT_FLOAT and the like."""

from tensorlet.formats.messages.declarations import ENUMS

globals().update(ENUMS["DataType"])
