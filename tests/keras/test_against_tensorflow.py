"""Training gives TensorFlow 1.15's numbers, and each reads the other's files."""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from tensorlet import tf

PATH = Path(__file__).with_name("programs.py")
programs = SimpleNamespace(**runpy.run_path(str(PATH)))
scenarios = SimpleNamespace(**runpy.run_path(str(PATH.with_name("scenarios.py"))))
# What these gave on TensorFlow 1.15.5.
RECORDED = json.loads(PATH.with_name("recorded.json").read_text())


@pytest.mark.parametrize("name", programs.MODELS)
def test_history_summary_and_saving(name, tmp_path):
    model, x, y, history = programs.trained(tf.keras, name)
    expected = RECORDED[name]
    assert history == {k: pytest.approx(v, rel=2e-4) for k, v in expected["history"].items()}
    assert programs.summary(model) == expected["summary"]
    model.save(tmp_path / "model.h5")
    loaded = tf.keras.models.load_model(tmp_path / "model.h5")
    assert programs.resumed(loaded, x, y) == pytest.approx(programs.resumed(model, x, y), rel=1e-5)


@pytest.mark.parametrize("name", scenarios.SCENARIOS)
def test_scenario(name):
    assert scenarios.observed(tf, name) == pytest.approx(RECORDED["scenarios"][name], rel=2e-4)


def test_files_go_both_ways(tf1, tmp_path):
    ours = {}
    for name in programs.MODELS:
        tf.keras.backend.clear_session()
        model, x, y, _ = programs.trained(tf.keras, name)
        model.save(tmp_path / f"ours_{name}.h5")
        ours[name] = x, y, programs.resumed(model, x, y)
    theirs = tf1(f"""
        import json
        exec(open({str(PATH)!r}).read())
        losses = {{}}
        for name in MODELS:
            tf.keras.backend.clear_session()
            model, x, y, _ = trained(tf.keras, name)
            model.save("theirs_%s.h5" % name)
            model.save_weights("theirs_%s" % name)
            losses[name] = resumed(tf.keras.models.load_model("ours_%s.h5" % name), x, y)
        print(json.dumps(losses))
    """)
    for name, (x, y, losses) in ours.items():
        assert json.loads(theirs)[name] == pytest.approx(losses, rel=2e-4), name
        model = tf.keras.models.load_model(tmp_path / f"theirs_{name}.h5")
        model.load_weights(tmp_path / f"theirs_{name}")
        assert programs.resumed(model, x, y) == pytest.approx(losses, rel=2e-4), name
