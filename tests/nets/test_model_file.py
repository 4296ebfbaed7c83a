import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tensorlet.nets import model_file
from tensorlet.nets.arrays import from_arrays
from tensorlet.nets.dataset import InputError
from tensorlet.nets.loading import load_inputs
from tensorlet.nets.settings import Settings
from tensorlet.nets.training import fit

# Written by the first release, from made-up rows. It stands for users' files: never replace it.
VERSION_1 = Path(__file__).with_name("version1.model")


def changed(folder, name, change):
    """A copy of the stored model, with one member's bytes changed."""
    with zipfile.ZipFile(VERSION_1) as old, zipfile.ZipFile(folder / "changed", "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return folder / "changed"


def test_version_1_opens_and_predicts_as_it_did(tmp_path):
    table = tmp_path / "new.csv"
    table.write_text(
        "id,day,colour,price\n007,2021-03-05,red,4.5\n008,2021-08-01,blue,\n009,2019-12-31,mauve,900"
    )
    model = model_file.load(VERSION_1)
    chances = model.probabilities(load_inputs([table], model.schema))
    assert model.schema.classes == ("no", "yes")
    np.testing.assert_allclose(chances[:, 0], [0.006001903, 0.7474524, 0.0003745628], rtol=1e-5)


@pytest.mark.parametrize(
    ("classes", "given"),
    [((), {"hidden": 0}), (("a,=", " é"), {"loss": "weighted", "class_weight": {"a,=": 2}})],
)
def test_a_saved_model_is_the_same_model(tmp_path, classes, given):
    x = np.random.default_rng(0).normal(size=(30, 3))
    data = from_arrays(x, x[:, 0] > 0.5, classes)
    model = fit(data, Settings(epochs=2, **given)).model
    model_file.save(model, tmp_path / "model")
    loaded = model_file.load(tmp_path / "model")
    assert loaded.settings == model.settings
    np.testing.assert_equal(vars(loaded.score(data)), vars(model.score(data)))


def test_damage_is_reported_or_harmless(tmp_path):
    whole, path = VERSION_1.read_bytes(), tmp_path / "damaged"
    for length in (0, 10, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="is damaged, or is not a Tensorlet model"):
            model_file.load(path)
    original = model_file.load(VERSION_1)
    for place in range(0, len(whole), 11):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        try:
            model = model_file.load(path)
        except InputError:
            continue
        assert (model.encoder, model.schema) == (original.encoder, original.schema)
        np.testing.assert_equal(model.layers, original.layers)


@pytest.mark.parametrize(
    ("array", "message"),
    [(np.zeros(5), "do not fit"), (np.full(6, np.nan), "not finite"), (np.array([{}]), "pickle")],
)
def test_wrong_weights_are_refused(tmp_path, array, message):
    np.save(file := io.BytesIO(), array)
    with pytest.raises(InputError, match=message):
        model_file.load(changed(tmp_path, "biases0.npy", lambda _: file.getvalue()))


def test_a_later_version_asks_for_an_upgrade(tmp_path):
    later = json.dumps({"version": model_file.VERSION + 1})
    with pytest.raises(InputError, match="Upgrade Tensorlet"):
        model_file.load(changed(tmp_path, model_file.DOCUMENT, lambda _: later))


def test_an_interrupted_save_keeps_the_old_file(tmp_path, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    (path := tmp_path / "model").write_bytes(b"old")
    monkeypatch.setattr(np, "save", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model_file.save(model_file.load(VERSION_1), path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
