"""Tensorlet runs TensorFlow 1 programs without TensorFlow."""
