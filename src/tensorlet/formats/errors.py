"""What goes wrong with a file's contents."""


class Corrupt(ValueError):
    """Bytes that are not what their format demands. Users get it as a DataLossError."""
