"""`tensorlet.install()` changes the process, so each test has one of its own."""


def check(project, source):
    result = project.python("-W", "error", str(project.write("main.py", source)))
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_tensorflow_is_the_same_modules(project):
    project.write("tensorflow/__init__.py", "raise AssertionError('the real one was imported')")
    check(
        project,
        """
        import sys, tensorlet
        tensorlet.install()
        hooks = list(sys.meta_path)
        import tensorflow
        tensorlet.install()
        assert sys.meta_path == hooks

        import tensorflow.python.platform.flags
        from tensorflow.python.platform import app
        names = [name for name in sys.modules if name.split(".")[0] == "tensorflow"]
        for name in names:
            ours = name.replace("tensorflow", "tensorlet.tf")
            assert sys.modules[name] is sys.modules[ours]
            assert sys.modules[name].__spec__.name == ours
        assert app.run is tensorflow.app.run
        assert tensorflow.python.platform.flags.FLAGS is tensorflow.app.flags.FLAGS
        """,
    )


def test_missing_submodule_is_named(project):
    printed = check(
        project,
        """
        import tensorlet
        tensorlet.install()
        for name in ("tensorflow.absent.deeper", "tensorflow.app.absent"):
            try:
                __import__(name)
            except ModuleNotFoundError as error:
                print(str(error).partition(". ")[0])
        """,
    )
    assert printed.splitlines() == [
        "No module named 'tensorflow.absent': Tensorlet lacks it",
        "No module named 'tensorflow.app.absent': Tensorlet lacks it",
    ]


def test_refuses_after_a_real_tensorflow(project):
    project.write("tensorflow/__init__.py")
    result = project.python("-c", "import tensorflow, tensorlet; tensorlet.install()")
    assert "RuntimeError: A real TensorFlow is already imported" in result.stderr


def test_importing_changes_nothing(project):
    check(
        project,
        """
        import builtins, sys, time
        import tensorlet
        assert "numpy" not in sys.modules

        import numpy as np
        before = list(sys.meta_path), np.get_printoptions()
        from tensorlet import tf
        assert (sys.meta_path, np.get_printoptions()) == before
        assert not {"tensorflow", "absl", "fissix"} & set(sys.modules)
        assert "float" not in vars(np) and "xrange" not in vars(builtins)
        assert not hasattr(time, "clock")
        """,
    )


def test_old_names(project):
    check(
        project,
        """
        import time, tensorlet
        tensorlet.install()
        import numpy as np
        from numpy import *
        assert (np.float, np.int, np.object, np.float_) == (float, int, object, np.float64)
        assert min(5, 0) == 0
        assert mat is np.asmatrix and np.asfarray([1]).dtype == np.float64
        assert repr([np.float32(0.5), np.int64(2)]) == "[0.5, 2]"
        assert list(xrange(2)) == [0, 1] and time.clock() > 0
        with file(__file__, "rU") as source:
            assert isinstance(source, file) and source.read(6) == "import"
        """,
    )
