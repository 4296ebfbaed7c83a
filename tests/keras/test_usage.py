"""The ways in which programs build, feed, steer and save models."""

import gzip
import hashlib
import itertools
import pickle
import tarfile

import numpy as np
import pytest

from tensorlet import tf

keras = tf.keras
K, L, C = keras.backend, keras.layers, keras.callbacks
X = np.random.RandomState(0).normal(size=(32, 3)).astype("float32")
Y = X @ np.array([[1.0], [-2.0], [0.5]], "float32")


def linear(optimizer="sgd"):
    model = keras.Sequential([L.Dense(1, kernel_initializer="zeros")])
    model.compile(optimizer, "mse")
    return model


class Halves(keras.utils.Sequence):
    def __len__(self):
        return 2

    def __getitem__(self, index):
        return X[16 * index :][:16], Y[16 * index :][:16]


SOURCES = {
    "lists": lambda: {"x": X.tolist(), "y": Y[:, 0].tolist(), "batch_size": 16},
    "sequence": lambda: {"x": Halves()},
    "generator": lambda: {"x": itertools.cycle(Halves()), "steps_per_epoch": 2},
    "dataset": lambda: {"x": tf.data.Dataset.from_tensor_slices((X, Y)).batch(16)},
}


@pytest.mark.parametrize("source", SOURCES)
def test_every_source_trains_alike(source):
    expected = linear().fit(X, Y, 16, 3, shuffle=False, verbose=0).history["loss"]
    found = linear().fit(**SOURCES[source](), epochs=3, shuffle=False).history["loss"]
    assert found == pytest.approx(expected)


def test_generators_and_printing(capsys):
    model = linear(tf.train.AdamOptimizer(0.1))
    model.fit_generator(Halves(), epochs=2, verbose=2, validation_data=(X, Y))
    last = capsys.readouterr().out.splitlines()[-1]
    assert last.startswith("2/2 - ") and " - loss: " in last and " - val_loss: " in last
    assert model.evaluate_generator(Halves()) == pytest.approx(model.evaluate(X, Y))
    np.testing.assert_allclose(model.predict_generator(Halves()), model.predict(X, verbose=1), 1e-5)
    assert model.predict_classes(X).shape == (32, 1)


@pytest.mark.parametrize("name", ["weights.h5", "weights.ckpt"])
def test_subclass_trains_and_keeps_its_weights(name, tmp_path):
    class Net(keras.Model):
        def __init__(self):
            super().__init__()
            self.stack = [L.Dense(8), L.Dropout(0.1), L.Dense(1)]
            self.shift = tf.Variable(0.0)

        def call(self, x, training=False):
            return self.stack[2](self.stack[1](self.stack[0](x), training=training)) + self.shift

    model, other = Net(), Net()
    model.compile(keras.optimizers.Adam(0.05), "mse", [keras.metrics.MeanAbsoluteError()])
    losses = model.fit(X, Y, epochs=30, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 2 and len(model.weights) == 5
    model.summary()
    model.save_weights(tmp_path / name)
    other.build((None, 3))
    other.load_weights(tmp_path / name)
    np.testing.assert_allclose(other.predict(X), model.predict(X), 1e-5)


def test_freezing_applies_to_later_compiles():
    judge = keras.Sequential([L.Dense(2, input_dim=3), L.BatchNormalization(), L.Dense(1)])
    judge.compile("sgd", "mse")
    judge.trainable = False
    both = keras.Sequential([keras.Sequential([L.Dense(3, input_dim=3)]), judge])
    both.compile("sgd", "mse")
    before = judge.get_weights()
    both.train_on_batch(X, Y)
    assert all(map(np.array_equal, before, judge.get_weights()))
    judge.train_on_batch(X, Y)
    assert not np.array_equal(before[0], judge.get_weights()[0])


def test_plain_ops_between_layers_and_added_losses():
    x = keras.Input((3,))
    inner = keras.Model(x, tf.tanh(L.Dense(3)(x) * 2 + x)[:, :2])
    z = keras.Input((3,))
    outer = keras.Model(z, inner(z))
    np.testing.assert_allclose(outer.predict(X), inner.predict(X), 1e-5)
    outer.add_loss(K.mean(K.square(outer.output)))
    outer.compile("sgd")
    assert outer.train_on_batch(X) > outer.test_on_batch(X)
    with pytest.raises(NotImplementedError, match="Lambda"):
        inner.to_json()


def test_json_clones_and_functions():
    stack = [L.Reshape((3, 1), input_shape=(3,)), L.LSTM(2, dropout=0.5, recurrent_dropout=0.5)]
    model = keras.Sequential([*stack, L.RepeatVector(2), L.Lambda(lambda x: x * 2)])
    for twin in keras.models.model_from_json(model.to_json()), keras.models.clone_model(model):
        twin.set_weights(model.get_weights())
        np.testing.assert_allclose(twin.predict(X), model.predict(X), 1e-5)
    run = K.function([model.input, K.learning_phase()], [model.output])
    np.testing.assert_allclose(run([X, 0])[0], model.predict(X), 1e-5)
    assert not np.allclose(run([X, 1])[0], model.predict(X))


def test_callbacks(tmp_path):
    model, seen = linear(), []
    callbacks = [
        C.EarlyStopping("loss", min_delta=100, patience=2),
        C.ReduceLROnPlateau("loss", 0.5, 1, min_delta=100),
        C.ModelCheckpoint(str(tmp_path / "{epoch}.h5"), "loss", save_best_only=True),
        C.LambdaCallback(on_batch_end=lambda batch, logs: seen.append(logs["size"])),
        C.CSVLogger(tmp_path / "log.csv"),
        C.TensorBoard(str(tmp_path / "board"), histogram_freq=1),
    ]
    history = model.fit(X, Y, 20, 9, 0, callbacks).history
    assert history["lr"] == pytest.approx([0.01, 0.01, 0.005]) and seen == [20, 12] * 3
    assert (tmp_path / "log.csv").read_text().splitlines()[0] == "epoch,loss,lr"
    (events,) = (tmp_path / "board").iterdir()
    tags = [v.tag for e in tf.train.summary_iterator(str(events)) for v in e.summary.value]
    assert tags.count("epoch_loss") == 3
    assert keras.models.load_model(tmp_path / "3.h5").evaluate(X, Y) == model.evaluate(X, Y)
    schedule = C.LearningRateScheduler(lambda epoch: 0.1**epoch / 10)
    assert model.fit(X, Y, 32, 2, 0, [schedule]).history["lr"] == pytest.approx([0.1, 0.01])


def test_class_weights_are_sample_weights():
    labels = np.arange(32) % 2
    by_class = linear().train_on_batch(X, labels, class_weight={0: 1, 1: 3})
    assert by_class == linear().train_on_batch(X, labels, 1 + 2 * labels) == 1.5


@pytest.mark.parametrize("weights", [np.array([1.0, 3.0]), [1, 3], "auto"])
def test_class_weights_count_only_in_a_dictionary(weights):
    with pytest.warns(UserWarning, match="class_weight"):
        assert linear().train_on_batch(X, np.arange(32) % 2, class_weight=weights) == 0.5


def test_a_variational_autoencoder_keeps_its_weights_but_not_its_loss(tmp_path):
    def build():
        x = keras.Input((3,))
        mean = L.Dense(2)(x)
        encoder = keras.Model(x, L.GaussianNoise(1)(mean))
        model = keras.Model(x, L.Dense(3)(encoder(x)))
        model.add_loss(K.mean(K.square(model.output - x)) + K.mean(K.square(mean)))
        model.compile("sgd")
        return model

    model, other = build(), build()
    assert len(model.layers) == 3
    with pytest.warns(UserWarning, match="add_loss"):
        model.save(tmp_path / "model.h5")
    other.load_weights(tmp_path / "model.h5")
    assert other.test_on_batch(X) == model.test_on_batch(X)


@pytest.mark.parametrize("name", ["weights.h5", "weights"])
@pytest.mark.parametrize("is_nested", [False, True])
def test_a_file_may_lack_the_weights_of_losses_and_lambdas(name, is_nested, tmp_path):
    def build(has_more):
        x = keras.Input((3,))
        last = L.Lambda(lambda x: x + K.zeros(3)) if has_more else L.Lambda(K.identity)
        model = keras.Model(x, last(L.Dense(3)(x)))
        if has_more:
            model.add_loss(K.mean(K.square(L.Dense(2)(x))))
        if is_nested:
            x = keras.Input((3,))
            model = keras.Model(x, model(x))
        model.compile("sgd", "mse")
        return model

    plain, model = build(False), build(True)
    plain.save_weights(tmp_path / name)
    with pytest.warns(UserWarning, match="keep their values"):
        model.load_weights(tmp_path / name)
    with pytest.warns(UserWarning, match="add_loss"):
        model.save(tmp_path / "model.h5")
    loaded = keras.models.load_model(tmp_path / "model.h5")
    np.testing.assert_array_equal(loaded.predict(X), plain.predict(X))


def test_a_call_on_constants_adds_nothing_to_the_loss():
    x = keras.Input((2,))
    model = keras.Model(x, L.Lambda(lambda x: x + K.ones(2))(x))
    model.add_loss(K.mean(K.square(model.output)))
    model(tf.ones([1, 2]))
    model.compile("sgd")
    assert model.test_on_batch(np.ones((1, 2))) == 4


def test_an_added_loss_that_cannot_be_built_again_fails_only_when_it_is_needed():
    x, z = keras.Input((3,)), keras.Input((3,))
    inner = keras.Model(x, L.Dense(1)(x))
    size = K.mean(inner.output)
    inner.add_loss(K.switch(size > 0, size, -size))
    outer = keras.Model(z, inner(z))
    outer.compile("sgd", "mse")
    np.testing.assert_array_equal(outer.predict(X), inner.predict(X))
    with pytest.raises(tf.errors.UnimplementedError, match="Lambda"):
        outer.train_on_batch(X, X[:, :1])


def test_an_endless_data_set_needs_a_number_of_steps():
    data = tf.data.Dataset.from_tensor_slices(X).shuffle(4).repeat().map(tf.abs).batch(8)
    model = keras.Sequential([L.Dense(1, input_dim=3)])
    with pytest.raises(ValueError, match="number of steps"):
        model.predict(data.prefetch(1))
    assert len(model.predict(data.take(5))) == 40


def test_a_long_chain_of_plain_ops():
    x = y = keras.Input((3,))
    for _ in range(1001):
        y = -y
    np.testing.assert_array_equal(keras.Model(x, y).predict(X), -X)


def test_lambdas_of_library_functions_are_saved_by_name():
    total = L.Lambda(K.sum, arguments={"axis": 1})
    model = keras.Sequential([L.Lambda(tf.nn.relu, input_shape=(3,)), total])
    twin = keras.models.model_from_json(model.to_json())
    np.testing.assert_allclose(twin.predict(X), np.maximum(X, 0).sum(1), 1e-6)


@pytest.mark.parametrize("name", ["weights.h5", "weights.ckpt"])
def test_long_names_and_a_models_own_variable_are_saved(name, tmp_path):
    layer = L.Layer(input_shape=(3,))
    for i in range(25):
        layer.add_weight("w" * 3000 + str(i), initializer=tf.constant_initializer(i))
    model = keras.Sequential([layer])
    model.extra = K.variable(25.0)
    model.save_weights(tmp_path / name)
    model.set_weights([0] * 26)
    model.load_weights(tmp_path / name)
    assert model.get_weights() == list(range(26))


def test_mistakes_are_explained(tmp_path):
    model = keras.Sequential([L.Dense(2, input_dim=3)])
    with pytest.raises(RuntimeError, match="compile"):
        model.fit(X, Y)
    model.compile("sgd", "categorical_crossentropy")
    with pytest.raises(ValueError, match="sparse_categorical_crossentropy"):
        model.fit(X, Y)
    with pytest.raises(ValueError, match="expected dense_input to have shape"):
        model.predict(Y)
    with pytest.raises(ValueError, match="steps"):
        model.predict(tf.constant(X))
    with pytest.raises(TypeError, match="list"):
        model.compile("sgd", "mse", "mae")
    making = L.Lambda(lambda x: x * tf.Variable(1.0))
    with pytest.raises(NotImplementedError, match="makes variables"):
        making(making(X))
    with pytest.raises(ValueError, match="disconnected"):
        keras.Model(keras.Input((3,)), model.output)
    model.save_weights(tmp_path / "w.h5")
    with pytest.raises(ValueError, match="shapes"):
        keras.Sequential([L.Dense(5, input_dim=3)]).load_weights(tmp_path / "w.h5")


def test_files_are_fetched_once_and_checked(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    source = tmp_path / "source.npz"
    np.savez(source, x_train=X, y_train=Y, x_test=X, y_test=Y)
    with pytest.raises(OSError, match="hash"):
        keras.utils.get_file("other", source.as_uri(), file_hash="0" * 64)
    digest = hashlib.sha256(source.read_bytes()).hexdigest()
    keras.utils.get_file("mnist.npz", source.as_uri(), file_hash=digest)
    np.testing.assert_array_equal(keras.datasets.mnist.load_data()[1][0], X)


@pytest.mark.parametrize("module", [keras, K, L, C, keras.models, keras.utils, keras.datasets])
def test_every_listed_name_loads(module):
    for name in dir(module):
        getattr(module, name)


def test_reviews_are_renumbered(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (folder := tmp_path / ".keras" / "datasets").mkdir(parents=True)
    np.savez(folder / "imdb.npz", x_train=[[1, 9]], y_train=[1], x_test=[[2, 3]], y_test=[0])
    (train, _), (test, labels) = keras.datasets.imdb.load_data(num_words=6)
    assert (train[0], test[0], labels[0]) == ([1, 4, 2], [1, 5, 2], 0)


def test_a_cell_of_tf_nn_trains():
    model = keras.Sequential([L.Reshape((3, 1)), L.RNN(tf.nn.rnn_cell.GRUCell(2)), L.Dense(1)])
    model.compile("sgd", "mse")
    assert model.train_on_batch(X, Y) > model.test_on_batch(X, Y) and len(model.weights) == 6


def test_pictures_and_prices_are_read_from_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (clothes := tmp_path / ".keras" / "datasets" / "fashion-mnist").mkdir(parents=True)
    for part in "train", "t10k":
        (clothes / f"{part}-images-idx3-ubyte.gz").write_bytes(
            gzip.compress(bytes(16) + b"a" * 784)
        )
        (clothes / f"{part}-labels-idx1-ubyte.gz").write_bytes(gzip.compress(bytes(8) + b"\x07"))
    images, labels = keras.datasets.fashion_mnist.load_data()[1]
    assert images.shape == (1, 28, 28) and (images == 97).all() and labels.tolist() == [7]

    np.savez(clothes.parent / "boston_housing.npz", x=np.arange(5), y=np.arange(5) * 2)
    (x, y), (rest, _) = keras.datasets.boston_housing.load_data()
    assert sorted([*x, *rest]) == list(range(5)) and len(rest) == 1 and (y == 2 * x).all()

    archive = clothes.parent / "cifar-10-batches-py.tar.gz"
    batch = {b"data": np.repeat(np.uint8([[1, 2, 3]]), 1024, 1), b"labels": [4]}
    (tmp_path / "batch").write_bytes(pickle.dumps(batch))
    with tarfile.open(archive, "w:gz") as file:
        for name in "test_batch", *(f"data_batch_{i}" for i in range(1, 6)):
            file.add(tmp_path / "batch", f"cifar-10-batches-py/{name}")
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    monkeypatch.setattr(keras.datasets.cifar10, "_SHA256", digest)
    images, labels = keras.datasets.cifar10.load_data()[0]
    assert images.shape == (5, 32, 32, 3) and (images == [1, 2, 3]).all() and labels.shape == (5, 1)


@pytest.mark.parametrize("has_filter", [True, False])
def test_an_archive_is_unpacked_only_inside_its_folder(tmp_path, monkeypatch, has_filter):
    if not has_filter:
        monkeypatch.delattr(tarfile, "data_filter", raising=False)
    (tmp_path / "words").write_text("some words")

    def unpack(name, member):
        with tarfile.open(tmp_path / name, "w") as archive:
            archive.add(tmp_path / "words", member)
        keras.utils.get_file(name, (tmp_path / name).as_uri(), extract=True, cache_dir=tmp_path)

    unpack("good.tar", "inner/words")
    assert (tmp_path / "datasets" / "inner" / "words").read_text() == "some words"
    with pytest.raises(tarfile.TarError):
        unpack("bad.tar", "../outside")
    assert not (tmp_path / "outside").exists()
