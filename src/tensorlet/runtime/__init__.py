"""Sessions, and the plans that they run."""
