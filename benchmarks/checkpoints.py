"""Prints the time and extra memory of saving and restoring 500 MB on each runtime. Needs Linux."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import runtimes

HERE = Path(__file__).parent


def main():
    parser = runtimes.parser(__doc__)
    parser.add_argument("--folder", help="where to write; a temporary folder by default")
    options = parser.parse_args()
    print("| Runtime | Task | Seconds | Syncing, besides | Extra MB |\n|---|---|---|---|---|")
    for name, start in runtimes.commands(options).items():
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            for task in "save", "save over the last", "restore", "restore to a new session":
                # A process each, so that no task finds memory that another has freed.
                command = [*start, HERE / "checkpoints_on_tf.py", task, folder]
                done = subprocess.run(command, capture_output=True, text=True)
                if done.returncode:
                    sys.exit(done.stderr)
                cells = "{seconds:.2f} | {syncing:.2f} | {extra:.0f}".format(
                    **json.loads(done.stdout)
                )
                print(f"| {name} | {task} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
