import numpy as np
from oracle.table import Op, Scenario, outcome


def spellings_of_numbers(tf):
    texts = ["", " ", "\t1\n", "+1", "- 1", "1_0", "-0x1F", "0x", "1e3", "1e", "1.", ".5", "."]
    texts += ["-INF", "infinity", "NaN", "1e40", "3.4028235e38", "010", "2147483648"]
    texts += ["-2147483648", "9223372036854775808", "0." + "1" * 29, "0" * 32]
    text, session = tf.placeholder(tf.string), tf.Session()
    types = [tf.float32, tf.float64, tf.int32, tf.int64]
    return [
        [outcome(lambda x=x, y=y: str(session.run(y, {text: x}).item())) for x in texts]
        for y in [tf.string_to_number(text, dtype) for dtype in types]
    ]


def splitting_of_records(tf):
    records = ["", ",", "a", "a,b,", " a, ", '"a""b","c,d"', '"a,b', '",', '"a"b,c', 'a"b,c']
    records += ["a,b\n", "\na,\rb", "a,\r", '"a\nb",""', '"a",', "a;b", "NA,b", 'a,b,c,d"', "a,b,c"]
    settings = [
        {},
        {"use_quote_delim": False},
        {"field_delim": ";"},
        {"na_value": "NA"},
        {"select_cols": [0, 2]},
    ]
    record, session = tf.placeholder(tf.string), tf.Session()
    return [
        [outcome(lambda x=x, y=y: session.run(y, {record: x})) for x in records]
        for y in [tf.decode_csv(record, [["x"], ["y"]], **options) for options in settings]
    ]


def refused_arguments(tf):
    actions = [
        lambda: tf.decode_csv("1", [[1, 2]]),
        lambda: tf.decode_csv("1", [[[1]]]),
        lambda: tf.decode_csv("1", [[True]]),
        lambda: tf.decode_csv("1", [[1], [1]], select_cols=[1, 0]),
        lambda: tf.decode_csv("1", [[1]], select_cols=[-1]),
        lambda: tf.decode_csv("1", [[1]], select_cols=[0, 1]),
        lambda: tf.Session().run(tf.decode_csv("1", [[1]], field_delim="ab")),
        lambda: tf.string_to_number("1", tf.bool),
    ]
    return [outcome(action) for action in actions]


def decode_every_type(tf, x):
    return tf.decode_csv(x, [[1], 2.5, ["z"], np.array([2**40]), np.zeros(0, "float64")])


def strings(*texts):
    return np.array(texts, object)


CASES = [
    Op("decode_csv", decode_every_type, strings([b"3,.1,a,-4,1e-3"], [b",,,,7"])),
    Op("decode_csv_scalar", decode_every_type, np.array(b"3,,a,,1", object)),
    Op("decode_csv_empty", decode_every_type, strings()),
    Op("decode_csv_required", decode_every_type, strings(b",,,,"), fails=True),
    Op("decode_csv_not_integer", decode_every_type, strings(b"1.0,,,,1"), fails=True),
    Op("string_to_number", lambda tf, x: tf.string_to_number(x), strings([b"1.5", b"-2"])),
    Scenario(spellings_of_numbers),
    Scenario(splitting_of_records),
    Scenario(refused_arguments),
]
