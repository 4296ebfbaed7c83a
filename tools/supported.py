"""Writes docs/supported.md from the names that `tf` and its submodules hold."""

import ast
import functools
import textwrap
import typing
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from tensorlet import tf
from tensorlet.tf import _internal_paths

PAGE = Path(__file__).resolve().parents[1] / "docs" / "supported.md"
INTRODUCTION = """\
# Supported names

`python tools/supported.py` generates this page. `tensorlet check PATH` compares a code base with
these names, and [differences.md](differences.md) says where they depart from TensorFlow 1.15.
`tf.compat.v1` is `tf`, and `keras` is `tf.keras`.
"""
# Names of TensorFlow's that look like helpers, since their module imports and uses them.
OFFERED = {
    "tf": "float16 float64 initializers",
    "tf.contrib.framework": "nest",
    "tf.contrib.learn.datasets": "base mnist",
    "tf.contrib.rnn": "LSTMCell LSTMStateTuple",
    "tf.debugging": "Assert",
    "tf.keras.initializers": "Ones Zeros",
    "tf.keras.metrics": "Mean Precision Recall RootMeanSquaredError Sum",
    "tf.keras.optimizers": "Adadelta Adagrad Adam Adamax Nadam Optimizer RMSprop SGD schedules",
    "tf.linalg": "band_part diag_part matmul matvec slogdet triangular_solve",
    "tf.saved_model": "builder constants loader signature_constants signature_def_utils "
    "tag_constants utils",
    "tf.train": "queue_runner",
}
# Names of our own that one module holds for another.
INTERNAL = {"arguments", "model_file", "priors", "python", "variables", "variables_prefix"}
INTERNAL |= {"spread_weights", "TRUNCATED_STDDEV", "UnitsCell", "without_last_one", "zeros_for"}


def is_helper(name: str, value: object, module: ModuleType) -> bool:
    """Whether the module has this only for its own use, or it is an alias for a type."""
    if name in INTERNAL or typing.get_origin(value) is not None:
        return True
    offered = OFFERED.get(module.__name__.removeprefix("tensorlet."), "").split()
    listed = (*vars(module).get("__all__", ()), *getattr(lookup_of(module), "names", ()))
    if name in (*offered, *listed):
        return False
    return isinstance(value, ModuleType) or name in imported_and_used(module)


def lookup_of(module: ModuleType) -> object:
    return vars(module).get("__getattr__")


@functools.cache
def imported_and_used(module: ModuleType) -> set[str]:
    source = vars(module).get("__file__")
    tree = ast.parse(Path(source).read_bytes() if source else "")
    imported = {x.asname or x.name for x in ast.walk(tree) if isinstance(x, ast.alias)}
    # The right side of `alias = name` is offered too.
    offered = {node.value for node in tree.body if isinstance(node, ast.Assign)}
    return imported & {x.id for x in ast.walk(tree) if isinstance(x, ast.Name) and x not in offered}


def sections() -> Iterator[tuple[str, str]]:
    """Goes breadth first, so that a module with several paths is listed under the shortest."""
    seen = {tf: "tf"}
    waiting = deque([tf])
    while waiting:
        module = waiting.popleft()
        names = []
        views = getattr(lookup_of(module), "views", ())
        for name in sorted(dir(module), key=str.lower):
            if name[0] == "_" or name in views:
                continue
            value = getattr(module, name)
            if is_helper(name, value, module):
                continue
            path = f"{seen[module]}.{name}"
            if not isinstance(value, ModuleType):
                names.append(name)
            elif value not in seen:
                seen[value] = path
                waiting.append(value)
            elif value is not tf:
                yield path, f"The same as `{seen[value]}`."
        if names:
            yield seen[module], ", ".join(f"`{name}`" for name in names)


def import_paths() -> Iterator[str]:
    packages: dict[str, list[str]] = {}
    for path in sorted(_internal_paths.SOURCES):
        package, _, name = path.rpartition(".")
        packages.setdefault(package, []).append(f"`{name}`")
    for package, names in packages.items():
        yield wrapped(f"**tensorflow.{package}**: {', '.join(names)}")


def wrapped(text: str) -> str:
    return textwrap.fill(text, 100, break_long_words=False) + "\n"


def page() -> str:
    modules = [wrapped(f"**{path}**: {text}") for path, text in sorted(sections())]
    note = "These modules can be imported too. They hold public names, and few private ones.\n"
    parts = [INTRODUCTION, "## Modules\n", *modules, "## Import paths\n", note, *import_paths()]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
