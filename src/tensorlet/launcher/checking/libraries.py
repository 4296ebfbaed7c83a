"""The libraries that need a real TensorFlow, and the requirements that get in Tensorlet's way."""

import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

# As they are imported.
_LIBRARIES = re.compile(
    r"(tensorflow_\w+|tf_(agents|keras|slim)|keras_(applications|bert|contrib|retinanet|tuner)"
    r"|autokeras|baselines|cleverhans|deepchem|deepxde|edward2?|gpflow|graph_nets|magenta"
    r"|horovod\.(tensorflow|keras)|kerastuner|object_detection|prettytensor|skflow|sonnet"
    r"|stable_baselines|sugartensor|tensor2tensor|tensorforce|tensorlayer|tensorpack|tf2onnx"
    r"|tflearn|trfl|zhusuan)(?=\.|$)"
)
_TENSORFLOW = re.compile(
    r"(intel_)?tensorflow(_(cpu|gpu|macos|rocm|estimator|tensorboard))?|tf_nightly\w*"
    r"|keras(_applications|_preprocessing)?"
)
# The first releases that work with NumPy 2.
_OLDEST = {
    "matplotlib": "3.8.4",
    "opencv_python": "4.10",
    "pandas": "2.2.2",
    "scikit_image": "0.23",
    "scikit_learn": "1.4.2",
    "scipy": "1.13",
}
_ANY_NUMBER = "999999999"  # above any real part of a version
_NAME = re.compile(r"[A-Za-z][\w.-]*")


def needing_tensorflow(module: str) -> str | None:
    match = _LIBRARIES.match(module)
    return match[1] if match else None


def pins_to_leave_out(file: Path) -> Iterator[tuple[int, str, str]]:
    """Yields the line's number, the requirement, and the reason."""
    data = file.read_bytes()
    # `pip freeze > requirements.txt` writes UTF-16 in PowerShell.
    text = data.decode("utf-16" if data[:2] == b"\xff\xfe" else "utf-8-sig", "replace")
    oldest = _OLDEST | _our_requirements()
    for number, line in enumerate(text.splitlines(), 1):
        pin = line.partition("#")[0].strip(" \t\\")
        name = _project(pin)
        if _TENSORFLOW.fullmatch(name):
            yield number, pin, "Tensorlet takes its place."
        elif needing_tensorflow(name.removeprefix("dm_")):
            yield number, pin, "It needs a real TensorFlow."
        elif name in oldest and _excludes(pin, oldest[name]):
            yield number, pin, f"Beside Tensorlet it has to be {oldest[name]} or later."


def _project(requirement: str) -> str:
    match = _NAME.match(requirement)
    return re.sub(r"[-.]", "_", match[0].lower()) if match else ""


def _our_requirements() -> dict[str, str]:
    needed = [x for x in metadata.requires("tensorlet") or [] if "extra ==" not in x]
    return {_project(x): bound[1] for x in needed if (bound := re.search(r">=([\d.]+)", x))}


def _excludes(pin: str, oldest: str) -> bool:
    """Whether the pin allows nothing from the version `oldest` on."""
    bounds = re.findall(r"(==|<=|~=|<)\s*(\d+(?:\.\d+)*)(\.\*)?", pin.partition(";")[0])
    least = _padded(oldest.split("."))
    for operator, version, wildcard in bounds:
        parts = version.split(".")
        if wildcard:
            parts.append(_ANY_NUMBER)
        elif operator == "~=":
            parts[-1] = _ANY_NUMBER
        limit = _padded(parts)
        if limit < least or (operator == "<" and limit == least):
            return True
    return False


def _padded(parts: list[str]) -> list[int]:
    """Four numbers, so that 1.13 and 1.13.0 compare equal."""
    return [*map(int, parts), 0, 0, 0][:4]
