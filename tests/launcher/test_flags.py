"""Flags are global to a process, so each test has one of its own."""

import pytest

DEFINITIONS = '''\
"""Trains nothing."""
import tensorflow as tf

flags = tf.app.flags
FLAGS = flags.FLAGS
flags.DEFINE_boolean("verbose", False, "Say more.")
flags.DEFINE_integer("epochs", 1, "Passes over the data.")
flags.DEFINE_float(flag_name="rate", default_value=0.5, docstring="Step size.")
tf.flags.DEFINE_string("log_dir", None, "Where to write.")
'''

MAIN = """
def main(argv):
    print(FLAGS.verbose, FLAGS.epochs, *argv[1:])

tf.app.run()
"""


@pytest.mark.parametrize(
    ("args", "printed"),
    [
        ("", "False 1"),
        ("--verbose --epochs 3", "True 3"),
        ("--verbose --noverbose", "False 1"),
        ("--verbose=False", "False 1"),
        ("--verbose False --epochs=2", "False 2"),
        ("--verbose True data.csv", "True 1 data.csv"),
        ("--verbose data.csv --other 4", "True 1 data.csv --other 4"),
        ("-- --verbose False --help", "False 1 -- --verbose False --help"),
    ],
)
def test_run_parses(project, args, printed):
    project.write("main.py", DEFINITIONS + MAIN)
    assert project.output("main.py", *args.split()) == printed + "\n"


def test_help_lists_flags_under_the_program(project):
    project.write("main.py", DEFINITIONS + MAIN)
    printed = project.run("main.py", "--help").stdout
    assert printed.startswith("Trains nothing.\nflags:\n\nmain.py:\n")
    assert "--epochs: Passes over the data." in printed


def test_main_gives_the_exit_status(project):
    project.write("main.py", DEFINITIONS + "tf.app.run(len, ['main', 'a', '--epochs=2', 'b'])")
    assert project.run("main.py").returncode == 3


def test_required_flag(project):
    project.write("main.py", DEFINITIONS + "flags.mark_flag_as_required('log_dir')" + MAIN)
    assert "--log_dir must have a value" in project.run("main.py").stderr
    project.output("main.py", "--log_dir", "logs")


def test_first_read_parses(project):
    checks = """
flags.DEFINE_list("sizes", "1,2", "Widths.")
flags.DEFINE_enum("kind", "a", ["a", "b"], "Model.")
assert not FLAGS.is_parsed()
assert (FLAGS.epochs, FLAGS.sizes, FLAGS.kind) == (4, ["3", "4"], "b")
FLAGS.rate = 0.25
assert FLAGS.flag_values_dict()["rate"] == FLAGS.__flags["rate"].value == 0.25
assert FLAGS._parse_flags() == ["--other"]
assert not hasattr(FLAGS, "other")

import absl.flags
assert absl.flags.FLAGS.epochs == 4
"""
    project.write("main.py", DEFINITIONS + checks)
    project.output("main.py", "--epochs=4", "--other", "--sizes=3,4", "--kind=b")
