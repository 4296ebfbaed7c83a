"""Names that only TensorFlow's internal modules have. `_internal_paths` says where they show."""
