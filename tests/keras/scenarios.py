"""Short uses of Keras that run on Tensorlet and on TensorFlow 1.15. Each returns some numbers."""

import numpy as np

X = np.random.RandomState(0).normal(size=(8, 3)).astype("float32")
Y = np.random.RandomState(1).normal(size=(8, 1)).astype("float32")
SCENARIOS = {}


def scenario(run):
    SCENARIOS[run.__name__] = run
    return run


def observed(tf, name):
    tf.keras.backend.clear_session()
    return [float(x) for part in SCENARIOS[name](tf, tf.keras) for x in np.ravel(part)]


def fixed(model):
    random = np.random.RandomState(2)
    model.set_weights([random.normal(size=w.shape) / 2 for w in model.get_weights()])
    return model


def linear(k, metrics=None):
    model = fixed(k.Sequential([k.layers.Dense(1, input_dim=3)]))
    model.compile("sgd", "mse", metrics)
    return model


@scenario
def one_metric_for_two_outputs(tf, k):
    x = k.Input((3,))
    model = fixed(k.Model(x, [k.layers.Dense(1)(x), k.layers.Dense(1)(x)]))
    model.compile("sgd", "mse", [k.metrics.MeanAbsoluteError()])
    return model.evaluate(X, [Y, 3 * Y], 4, verbose=0)


@scenario
def metrics_are_reset_after_the_batch(tf, k):
    model = linear(k, ["mae"])
    resets = enumerate([True, False, False, True, True])
    return [model.test_on_batch(X[i:][:2], Y[i:][:2], reset_metrics=flag) for i, flag in resets]


@scenario
def validation_starts_afresh(tf, k):
    class Pairs(k.utils.Sequence):
        def __len__(self):
            return 4

        def __getitem__(self, index):
            return X[2 * index :][:2], Y[2 * index :][:2]

    options = {"epochs": 3, "validation_steps": 3, "shuffle": False, "verbose": 0}
    data = tf.data.Dataset.from_tensor_slices((X, Y)).batch(2)
    by_dataset = linear(k).fit(data, validation_data=data, **options)
    by_sequence = linear(k).fit_generator(Pairs(), validation_data=Pairs(), **options)
    return by_dataset.history["val_loss"], by_sequence.history["val_loss"]


@scenario
def tensors_as_data(tf, k):
    model = linear(k)
    x, y = tf.data.Dataset.from_tensor_slices((X, Y)).batch(2).make_one_shot_iterator().get_next()
    held_out = {"validation_data": (tf.constant(X), tf.constant(Y)), "validation_steps": 1}
    history = model.fit(x, y, epochs=2, steps_per_epoch=2, verbose=0, **held_out).history
    mixed = model.evaluate(X, tf.constant(Y), steps=1, verbose=0)
    return history["loss"], history["val_loss"], mixed, model.predict(tf.constant(X), steps=2)


@scenario
def added_loss_of_an_inner_model(tf, k):
    x, outer_x = k.Input((3,)), k.Input((3,))
    inner = k.Model(x, k.layers.Dense(1)(x))
    inner.add_loss(tf.reduce_mean(tf.square(inner.output)))
    outer = fixed(k.Model(outer_x, inner(outer_x)))
    outer.compile("sgd", "mse")
    return outer.train_on_batch(X, Y), outer.train_on_batch(X, Y)


@scenario
def layer_that_only_a_loss_needs(tf, k):
    x = k.Input((3,))
    model = k.Model(x, k.layers.Dense(1, kernel_initializer="ones")(x))
    model.add_loss(tf.reduce_mean(tf.square(k.layers.Dense(2, kernel_initializer="ones")(x))))
    model.compile("sgd", "mse")
    return len(model.weights), model.train_on_batch(X, Y), model.train_on_batch(X, Y)


@scenario
def cell_with_its_own_output(tf, k):
    class Doubling(k.layers.GRUCell):
        def call(self, x, states, training=None):
            output, states = super().call(x, states)
            return 2 * output, states

    model = fixed(k.Sequential([k.layers.RNN(Doubling(2), input_shape=(2, 3))]))
    return model.predict(X.reshape(4, 2, 3))


@scenario
def variables_made_without_add_weight(tf, k):
    class Scale(k.layers.Layer):
        def build(self, input_shape):
            self.factor = tf.Variable(2.0, use_resource=True)

        def call(self, x):
            return x * self.factor

    model = k.Sequential(
        [Scale(input_shape=(3,)), k.layers.Lambda(lambda x: x + k.backend.variable(3.0))]
    )
    first = model.get_weights()
    model.compile("sgd", "mse")
    model.train_on_batch(X, X)
    return first + model.get_weights()


@scenario
def variables_from_one_tensor(tf, k):
    zeros = tf.zeros([2])
    a, b = k.backend.variable(zeros), k.backend.variable(zeros)
    k.backend.batch_set_value([(a, [1, 2]), (b, [3, 4])])
    return k.backend.batch_get_value([a, b])


@scenario
def inner_layers_follow_floatx(tf, k):
    k.backend.set_floatx("float64")
    try:
        dense = k.layers.TimeDistributed(k.layers.Dense(2), input_shape=(2, 3))
        model = k.Sequential([dense, k.layers.RNN([k.layers.GRUCell(2), k.layers.GRUCell(2)])])
        classic = tf.layers.Dense(2)
        classic.build([None, 3])
    finally:
        k.backend.set_floatx("float32")
    return [weight.dtype.size for weight in model.weights + classic.weights]


@scenario
def lists_in_place_of_one(tf, k):
    model = linear(k)
    return model.compute_output_shape([5, 3]).as_list(), model([tf.constant(X)]).shape.as_list()


@scenario
def arguments_and_names(tf, k):
    masked = k.layers.RNN(k.layers.GRUCell(2), zero_output_for_mask=True)
    return (
        k.layers.RNN.from_config(masked.get_config()).zero_output_for_mask,
        k.losses.SparseCategoricalCrossentropy(True, "sum").reduction == "sum",
        k.callbacks.ModelCheckpoint("unused", "fmeasure").best < 0,
        linear(k, ["cosine_proximity"]).metrics_names == ["loss", "cosine_proximity"],
    )


@scenario
def texts_and_sequences(tf, k):
    texts = ["The cat, the hat.", "a cat sat", "Dog! dog the"]
    tokenizer = k.preprocessing.text.Tokenizer(5, oov_token="?")
    tokenizer.fit_on_texts(texts)
    sequence = k.preprocessing.sequence
    padded = sequence.pad_sequences(tokenizer.texts_to_sequences([*texts, "zebra"]), 3)
    windows = sequence.TimeseriesGenerator(X, Y, 2, stride=2, reverse=True, batch_size=2)
    return [padded, tokenizer.texts_to_matrix(texts, "tfidf"), len(windows), *windows[1]]


@scenario
def augmented_images(tf, k):
    images = X.reshape(3, 2, 4, 1)
    generator = k.preprocessing.image.ImageDataGenerator(
        featurewise_center=True, rotation_range=20, zoom_range=0.2, horizontal_flip=True
    )
    generator.fit(images)
    batches = generator.flow(images, batch_size=2, seed=1)
    return [next(batches) for _ in range(3)]
