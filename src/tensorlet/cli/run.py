"""`tensorlet run`."""

import argparse
import functools
import os


def add_to(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "run",
        help="run a TensorFlow 1 program as it is",
        description="Run a program as python would, with Tensorlet in TensorFlow's place.",
        usage="%(prog)s [--seed N] [--python2] [--check-numerics] (PROGRAM | -m MODULE) [ARG ...]",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--seed",
        type=_seed,
        metavar="N",
        help="seed Python, NumPy and every random op that the program leaves unseeded",
    )
    parser.add_argument(
        "--python2",
        action="store_true",
        help="read the program as Python 2 even if it is also valid Python 3",
    )
    parser.add_argument(
        "--check-numerics",
        action="store_true",
        help="stop when a result or a variable turns NaN, and name the op that made it",
    )
    parser.add_argument(
        "-m", dest="is_module", action="store_true", help="run a module by name, as python -m does"
    )
    parser.add_argument(
        "argv",
        nargs=argparse.REMAINDER,
        metavar="PROGRAM [ARG ...]",
        help="everything after the program's name goes to the program",
    )
    parser.set_defaults(handler=functools.partial(_run, parser))


def _seed(text: str) -> int:
    # NumPy takes no others.
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"expected an integer from 0 to 2**32 - 1, got {text!r}")
    return int(text)


def _run(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    argv = options.argv[1:] if options.argv[:1] == ["--"] else options.argv
    if not argv:
        parser.error("name a PROGRAM, or a MODULE after -m")

    from tensorlet.backends import settings
    from tensorlet.launcher import running

    if options.check_numerics:
        # In the environment, so that it reaches the program's workers too.
        os.environ[settings.CHECK_NUMERICS] = "1"
    start = running.run_module if options.is_module else running.run_path
    try:
        start(argv, seed=options.seed, python2=options.python2)
    except running.ProgramNotFoundError as error:
        # The statuses are python's.
        parser.exit(1 if options.is_module else 2, f"{parser.prog}: {error}\n")
