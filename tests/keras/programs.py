"""Models that are built the same way on Tensorlet and on TensorFlow 1.15."""

import numpy as np


def dense(k):
    model = k.Sequential()
    model.add(k.layers.Dense(5, "relu", input_dim=4, kernel_regularizer=k.regularizers.l2(0.01)))
    model.add(k.layers.BatchNormalization())
    model.add(k.layers.Dense(3, "softmax"))
    model.compile("adam", "sparse_categorical_crossentropy", ["accuracy"])
    return model, normal(20, 4), np.arange(20) % 3


def convolutional(k):
    L = k.layers
    stack = [L.InputLayer((6, 6, 1)), L.Conv2D(2, 3, padding="same"), L.LeakyReLU(), L.MaxPool2D()]
    stack += [L.UpSampling2D(), L.ZeroPadding2D(), L.Cropping2D(1), L.PReLU(), L.Permute((2, 1, 3))]
    model = k.Sequential([*stack, L.Flatten(), L.Dense(3), L.Activation("softmax")])
    model.compile(k.optimizers.Adadelta(1.0), k.losses.categorical_crossentropy, ["acc", "mae"])
    return model, normal(20, 6, 6, 1), k.utils.to_categorical(np.arange(20) % 3)


def branching(k):
    L = k.layers
    a, b, shared = k.Input((4,)), k.Input((4,)), L.Dense(3, "tanh")
    inner = k.Sequential([L.Dense(3, input_shape=(3,), activity_regularizer="l1")])
    left, right = shared(a), inner(shared(b))
    both = L.concatenate([L.add([left, right]), L.dot([left, right], 1), L.multiply([left, right])])
    model = k.Model([a, b], [L.Dense(1, "sigmoid", name="p")(both), L.Dense(2, name="q")(right)])
    metrics = {"p": ["acc", k.metrics.Precision()], "q": k.metrics.RootMeanSquaredError()}
    model.compile("rmsprop", ["binary_crossentropy", "logcosh"], metrics, [1, 0.5])
    return model, [normal(20, 4), normal(20, 4)[::-1]], [np.arange(20) % 2, normal(20, 2)]


def recurrent(k):
    L = k.layers
    stack = [L.Embedding(6, 3, mask_zero=True), L.Bidirectional(L.LSTM(2, return_sequences=True))]
    stack += [L.GRU(3, return_sequences=True), L.TimeDistributed(L.Dense(2))]
    model = k.Sequential(
        [*stack, L.GRU(2, reset_after=True, return_sequences=True), L.SimpleRNN(2)]
    )
    model.compile(k.optimizers.SGD(0.1, momentum=0.9, nesterov=True), "mse")
    return model, np.random.RandomState(0).randint(0, 6, (20, 5)), normal(20, 2)


def translating(k):
    source, target = k.Input((None, 2)), k.Input((None, 3))
    _, *states = k.layers.LSTM(3, return_state=True)(source)
    decoded = k.layers.LSTM(3, return_sequences=True)(target, initial_state=states)
    model = k.Model([source, target], k.layers.Dense(4, "softmax")(decoded))
    model.compile("nadam", "sparse_categorical_crossentropy", ["acc"])
    return model, [normal(20, 4, 2), normal(20, 5, 3)], np.arange(100).reshape(20, 5, 1) % 4


def stateful(k):
    cells = [k.layers.GRUCell(3), k.layers.LSTMCell(2)]
    model = k.Sequential([k.layers.RNN(cells, stateful=True, batch_input_shape=(4, 3, 2))])
    model.compile("adagrad", "mae")
    return model, normal(20, 3, 2), normal(20, 2)


MODELS = {
    f.__name__: f for f in (dense, convolutional, branching, recurrent, translating, stateful)
}


def normal(*shape):
    return np.random.RandomState(sum(shape)).normal(size=shape).astype("float32")


def trained(k, name):
    """The model, its data, and the numbers from training it from fixed weights."""
    model, x, y = MODELS[name](k)
    model.set_weights(
        [
            np.abs(normal(*w.shape)) / 2 if w.ndim == 1 else normal(*w.shape) / 2
            for w in model.get_weights()
        ]
    )
    np.random.seed(1)
    size = 4 if model.stateful else 6
    history = model.fit(x, y, size, epochs=2, validation_split=0.2, verbose=0).history
    return model, x, y, {key: [float(v) for v in values] for key, values in history.items()}


def summary(model):
    lines = []
    model.summary(print_fn=lines.append)
    return lines


def resumed(model, x, y):
    """The loss before and after more training, which shows the optimizer's state too."""
    model.reset_states()
    history = model.fit(x, y, 4, epochs=2, shuffle=False, verbose=0).history
    return [float(loss) for loss in history["loss"]]
