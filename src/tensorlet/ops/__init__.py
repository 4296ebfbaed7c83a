"""TensorFlow's ops, by family."""
