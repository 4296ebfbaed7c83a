import functools
import gzip
import http.server
import threading

import numpy as np
import pytest
from sklearn.datasets import load_digits

from tensorlet import tf
from tensorlet.tf.contrib.learn.datasets.mnist import read_data_sets

IMAGES = "train-images-idx3-ubyte.gz"


@pytest.fixture(autouse=True)
def seeded_graph():
    with tf.Graph().as_default():
        tf.set_random_seed(1)
        yield


@pytest.fixture
def folder(tmp_path):
    digits = load_digits()
    images = np.pad(np.kron(digits.images * 255 / 16, np.ones((3, 3))), [(0, 0), (2, 2), (2, 2)])
    for part, rows in (("train", np.s_[:1500]), ("t10k", np.s_[1500:])):
        for kind, array in (("images-idx3", images[rows]), ("labels-idx1", digits.target[rows])):
            header = np.array([0x800 + array.ndim, *array.shape], ">u4").tobytes()
            data = gzip.compress(header + array.astype(np.uint8).tobytes(), 1)
            (tmp_path / f"{part}-{kind}-ubyte.gz").write_bytes(data)
    return tmp_path


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def copyfile(self, source, target):
        target.write(source.read(100 if "?cut" in self.path else -1))

    def translate_path(self, path):
        return super().translate_path(path.replace("?cut", ""))


@pytest.fixture
def url(folder, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(Handler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()
        thread.join()


def read(folder, **options):
    # A file that is not found must never be fetched from the real mirror.
    options.setdefault("source_url", f"{folder.as_uri()}/absent/")
    return read_data_sets(str(folder), validation_size=100, **options)


def test_reads_the_files_that_are_there(folder):
    data = read(folder, one_hot=True)
    assert [part.images.shape for part in data] == [(1400, 784), (100, 784), (297, 784)]
    assert (data.test.images.dtype, data.test.images.max()) == (np.float32, 1)
    assert data.validation.labels.argmax(1).tolist() == load_digits().target[:100].tolist()
    raw = read(folder, dtype=tf.uint8, reshape=False).test
    assert (raw.images.shape, raw.images.max(), raw.labels.ndim) == ((297, 28, 28, 1), 255, 1)


def test_reads_an_unpacked_file(folder):
    packed = folder / IMAGES
    packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    packed.unlink()
    assert read(folder).train.num_examples == 1400


def test_batches_cover_an_epoch(folder):
    part = read(folder).validation
    expected = sorted(part.labels)
    labels = np.concatenate([part.next_batch(30)[1] for _ in range(4)])
    assert (len(labels), sorted(labels[:100]), part.epochs_completed) == (120, expected, 1)


def test_downloads_missing_files(folder, url):
    assert read(folder / "new", source_url=url).test.num_examples == 297
    assert (folder / "new" / IMAGES).read_bytes() == (folder / IMAGES).read_bytes()


@pytest.mark.parametrize("suffix", ["absent/", "?cut"])
def test_a_failed_download_leaves_nothing(folder, url, suffix):
    with pytest.raises(OSError, match="Cannot download"):
        read(folder / "new", source_url=url + suffix)
    assert not list((folder / "new").iterdir())


def test_a_truncated_file_is_named(folder):
    (folder / IMAGES).write_bytes((folder / IMAGES).read_bytes()[:1000])
    with pytest.raises(ValueError, match=f"{IMAGES} is not a whole IDX file"):
        read(folder)


def test_a_convnet_learns(folder):
    mnist = read(folder, one_hot=True)
    x, y = tf.placeholder(tf.float32, [None, 784]), tf.placeholder(tf.float32, [None, 10])
    keep = tf.placeholder_with_default(1.0, [])
    hidden = tf.reshape(x, [-1, 28, 28, 1])
    for inputs, outputs in ((1, 8), (8, 16)):
        kernel = tf.Variable(tf.truncated_normal([5, 5, inputs, outputs], stddev=0.1))
        bias = tf.Variable(tf.constant(0.1, shape=[outputs]))
        hidden = tf.nn.relu(tf.nn.conv2d(hidden, kernel, [1, 1, 1, 1], "SAME") + bias)
        hidden = tf.nn.max_pool(hidden, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")
    hidden = tf.layers.dense(tf.layers.flatten(hidden), 64, tf.nn.relu)
    logits = tf.layers.dense(tf.nn.dropout(hidden, keep), 10)
    loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(labels=y, logits=logits))
    step = tf.train.AdamOptimizer(3e-3).minimize(loss)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for _ in range(120):
            images, labels = mnist.train.next_batch(50)
            session.run(step, {x: images, y: labels, keep: 0.75})
        guesses = session.run(logits, {x: mnist.test.images}).argmax(1)
    assert np.mean(guesses == mnist.test.labels.argmax(1)) > 0.85


def test_a_gan_learns(folder):
    def network(name, inputs, outputs):
        with tf.variable_scope(name, reuse=tf.AUTO_REUSE):
            hidden = tf.layers.dense(inputs, 64, tf.nn.leaky_relu, name="hidden")
            return tf.layers.dense(hidden, outputs, name="output")

    def loss(logits, fill):
        losses = tf.nn.sigmoid_cross_entropy_with_logits(labels=fill(logits), logits=logits)
        return tf.reduce_mean(losses)

    def minimize(cost, scope):
        return tf.train.AdamOptimizer(1e-3).minimize(cost, var_list=tf.trainable_variables(scope))

    train = read(folder).train
    x = tf.placeholder(tf.float32, [None, 784])
    made = tf.sigmoid(network("maker", tf.random_normal([64, 16]), 784))
    real, fake = network("judge", x, 1), network("judge", made, 1)
    judge_step = minimize(loss(real, tf.ones_like) + loss(fake, tf.zeros_like), "judge")
    maker_step = minimize(loss(fake, tf.ones_like), "maker")
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for _ in range(1000):
            session.run(judge_step, {x: train.next_batch(64)[0]})
            session.run(maker_step)
        samples = session.run(made)
    assert np.corrcoef(samples.mean(0), train.images.mean(0))[0, 1] > 0.7
