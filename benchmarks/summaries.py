"""Prints microseconds per training step that also writes a scalar and a histogram summary."""

import runtimes
from steps import HERE, compare

SMALL = ["xor", "iris", "moons", "policy"]


def main():
    parser = runtimes.parser(__doc__)
    parser.add_argument("names", nargs="*", metavar="NETWORK", help="as for steps.py")
    options = parser.parse_args()
    program = HERE / "summaries_on_tf.py"
    commands = {name: [*start, program] for name, start in runtimes.commands(options).items()}
    compare(commands, options.names or SMALL)


if __name__ == "__main__":
    main()
