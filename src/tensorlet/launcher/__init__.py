"""Gives an old program the surroundings that it was written for."""

from tensorlet.launcher import aliases, old_names
from tensorlet.launcher.libraries import moved


def install() -> None:
    aliases.install()
    old_names.restore()
    moved.install()
