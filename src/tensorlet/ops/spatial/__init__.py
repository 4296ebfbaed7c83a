"""Ops over the spatial axes of a batch: convolutions, pools, and rearrangements in blocks."""
