"""Layers, each written once. As `tf.layers`, this offers those that live in variable scopes."""

from .._namespace import missing_names as _missing_names

__getattr__ = _missing_names(__name__)
