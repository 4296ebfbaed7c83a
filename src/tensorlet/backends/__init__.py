"""Ways to run a program of the IR."""
