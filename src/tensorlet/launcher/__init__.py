"""Gives an old program the surroundings that it was written for."""

from tensorlet.launcher import aliases, old_names


def install() -> None:
    aliases.install()
    old_names.restore()
