"""`tf.nest`."""

from ._namespace import missing_names as _missing_names

__getattr__ = _missing_names(
    __name__,
    members={
        "tensorlet.graph.nest": """assert_same_structure flatten is_nested map_structure
            pack_sequence_as"""
    },
)
