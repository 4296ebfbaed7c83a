"""Records what TensorFlow 1.15.5 makes of the table of cases.

PYTHON_WITH_TENSORFLOW_1_15 tests/oracle/record.py [FAMILY ...]
"""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import tensorflow as tf
from oracle import table


def record(family):
    lines = []
    for name, case in table.cases(family).items():
        try:
            seen = case.observe(tf)
        except Exception as error:
            print(f"{family}: {name} was not recorded: {error!r}", file=sys.stderr)
            continue
        seen = table.condensed(seen) if isinstance(case, table.Op) else seen
        lines.append(json.dumps(name) + ":" + json.dumps(seen, separators=",:"))
    (table.HERE / "recorded" / f"{family}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    assert tf.__version__ == "1.15.5" and tf.Session.__module__.startswith("tensorflow.")
    tf.logging.set_verbosity(tf.logging.ERROR)
    for family in sys.argv[1:] or table.FAMILIES:
        record(family)
