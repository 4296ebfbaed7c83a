import os
import tempfile

from oracle.table import Scenario, outcome


def in_a_folder(scenario):
    """The folder holds `d/e/` and the file `d/f`."""

    def run(tf):
        start = os.getcwd()
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                os.makedirs("d/e")
                with open("d/f", "wb") as file:
                    file.write("a\r\né\nz".encode())
                return [outcome(action) for action in scenario(tf.gfile, tf.io.gfile)]
            finally:
                os.chdir(start)

    return Scenario(run, scenario.__name__)


def looking(old, new):
    return [
        lambda: [old.Exists(x) for x in ["d", b"d/f", "none", "file://" + os.getcwd()]],
        lambda: old.Exists("zz://a"),
        lambda: [old.IsDirectory(x) for x in ["d", "d/f", "none"]],
        lambda: sorted(old.ListDirectory("d")),
        lambda: old.ListDirectory("d/f"),
        lambda: [sorted(old.Glob(x)) for x in ["d/*", "d", "x*", ["d/f", "d/[a-e]"]]],
        lambda: [list(old.Walk("d")), list(old.Walk("d", in_order=False)), list(new.walk("none"))],
        lambda: [old.Stat("d/f").length, old.Stat("d/f").is_directory, new.stat("d").is_directory],
        lambda: old.Stat("none"),
    ]


def changing(old, new):
    return [
        lambda: [old.MkDir("d"), old.MkDir("m"), old.MakeDirs("n/o"), old.MakeDirs("")],
        lambda: old.MkDir("none/p"),
        lambda: old.Copy("d/f", "copy"),
        lambda: old.Copy("d/f", "copy"),
        lambda: old.Copy("none", "other"),
        lambda: new.copy("d/f", "copy", overwrite=True),
        lambda: new.copy("d/f", "m", overwrite=True),
        lambda: old.Rename("copy", "d/f"),
        lambda: old.Rename("none", "other"),
        lambda: old.Rename("copy", "moved"),
        lambda: old.Remove("none"),
        lambda: old.Remove("d/f"),
        lambda: old.DeleteRecursively("none"),
        lambda: old.DeleteRecursively("moved"),
        lambda: old.DeleteRecursively("n"),
        lambda: [sorted(os.listdir(".")), os.listdir("d"), old.GFile("moved").read()],
    ]


def reading_and_writing(old, new):
    def write(mode, *pieces):
        with old.Open("new", mode) as file:
            for piece in pieces:
                file.write(piece)
        return old.FastGFile("new", "rb").read()

    def move_about():
        file = new.GFile("d/f", "rb")
        return [file.read(2), file.tell(), file.seek(-1, 2), file.read(), file.size(), file.mode]

    return [
        lambda: [old.GFile("d/f").readlines(), list(old.GFile("d/f", "rb"))],
        lambda: old.GFile("d/f").read(3),
        move_about,
        lambda: old.GFile("none").name,
        lambda: old.GFile("none").read(),
        lambda: old.GFile("d").read(),
        lambda: old.GFile("d/f").write("a"),
        lambda: old.GFile("d/f", "w").read(),
        lambda: old.GFile("d/f", "x"),
        lambda: [write("w", "é", b"\xff"), write("ab", "more"), write("wb", "")],
    ]


def bytes_and_text(tf):
    functions = [tf.compat.as_bytes, tf.compat.as_text, tf.compat.as_str, tf.compat.as_str_any]
    return [[outcome(lambda f=f, x=x: f(x)) for x in ["é", b"a", 1]] for f in functions]


CASES = [*map(in_a_folder, [looking, changing, reading_and_writing]), Scenario(bytes_and_text)]
