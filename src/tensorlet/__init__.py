"""Tensorlet runs TensorFlow 1 programs without TensorFlow."""


def install() -> None:
    """Makes `import tensorflow` give Tensorlet, and restores names that old programs expect.

    This changes the whole process, and calling it again does no harm. `from tensorlet import tf`
    is the way in that changes nothing.
    """
    # Imported here so that `import tensorlet` loads nothing, not even NumPy.
    from tensorlet import launcher

    launcher.install()


def load_ipython_extension(shell: object) -> None:
    """`%load_ext tensorlet` gives a notebook's cells all that `tensorlet run` gives files."""
    from tensorlet.launcher import extension

    extension.load(shell)
