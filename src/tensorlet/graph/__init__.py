"""Graphs, operations and tensors. Op types register into this layer from above."""
