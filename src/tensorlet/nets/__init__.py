"""Feed-forward networks from tables."""
