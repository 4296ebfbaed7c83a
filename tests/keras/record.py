"""Writes recorded.json. Run it with a Python that has TensorFlow 1.15."""

import json
from pathlib import Path

import programs
import scenarios
import tensorflow as tf

recorded = {}
for name in programs.MODELS:
    tf.keras.backend.clear_session()
    model, _, _, history = programs.trained(tf.keras, name)
    recorded[name] = {"history": history, "summary": programs.summary(model)}
recorded["scenarios"] = {name: scenarios.observed(tf, name) for name in scenarios.SCENARIOS}
Path(__file__).with_name("recorded.json").write_text(json.dumps(recorded, indent=1) + "\n")
