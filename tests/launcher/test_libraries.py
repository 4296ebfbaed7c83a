import pkgutil

import pytest

from tensorlet.launcher.libraries import table

PROGRAMS = {
    "numpy": """
        assert np.array([[1], [2, 3]]).dtype == np.asarray([[1], []]).dtype == object
        data = np.arange(3, dtype=np.uint8).tostring()
        back = np.fromstring(data, dtype=np.uint8)
        back[0] = 5
        assert back.tolist() == [5, 1, 2]
        assert np.fromstring("1 2", sep=" ").tolist() == [1, 2]
        assert np.fromstring("aé", np.uint8).tolist() == [97, 195, 169]
        assert np.histogram([0, 2], 1, normed=True)[0] == 0.5
    """,
    "namesakes": """
        import array
        from xml.etree import ElementTree
        assert ElementTree.tostring(ElementTree.fromstring("<a/>")) == b"<a />"
        assert array.array("b", [1])[0] == 1
        class Holder:
            made = np.array([1])
    """,
    "images": """
        import scipy.misc
        from scipy.misc import imread, imresize
        from PIL import Image
        scipy.misc.imsave("a.png", np.array([[0, 0.5], [1, 1]]))
        assert imread("a.png").tolist() == [[0, 128], [255, 255]]
        assert imresize(imread("a.png", mode="RGB"), (5, 6)).shape == (5, 6, 3)
        assert Image.ANTIALIAS == Image.LANCZOS
    """,
    "graphs": """
        import networkx as nx, scipy.sparse
        from scipy.sparse.linalg.eigen.arpack import eigsh
        matrix = nx.adjacency_matrix(nx.path_graph(3))
        assert isinstance(matrix, scipy.sparse.csr_matrix)
        assert np.allclose(eigsh(matrix.astype(float), 1, which="LA")[0], 2**0.5)
        assert isinstance(nx.to_numpy_matrix(nx.path_graph(2)), np.matrix)
    """,
    "sklearn": """
        from sklearn import cross_validation
        from sklearn.cross_validation import KFold, train_test_split
        from sklearn.externals import joblib
        from sklearn.grid_search import GridSearchCV
        assert [test.tolist() for _, test in KFold(4, n_folds=2)] == [[0, 1], [2, 3]]
        assert joblib.dump
    """,
    "pandas": """
        import pandas as pd
        frame = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
        assert frame.ix[1, 0] == frame.ix[1, "a"] == 2
        assert frame.append({"a": 5, "b": 6}, ignore_index=True).as_matrix().shape == (3, 2)
    """,
    "matplotlib": """
        import matplotlib
        matplotlib.use("Agg")
        matplotlib.rcParams.update({"pgf.preamble": ["a", "b"]})
        assert matplotlib.rcParams["pgf.preamble"].split() == ["a", "b"]
        import matplotlib.pyplot as plt
        plt.hold(True)
        assert plt.hist([0, 2], 1, normed=True)[0] == plt.gca().hist([0, 2], 1, normed=1)[0] == 0.5
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("options", [[], ["--python2"]])
def test_old_uses_work(project, name, options):
    project.write("main.py", f"        import numpy as np{PROGRAMS[name]}")
    result = project.run(*options, "main.py")
    assert result.returncode == 0, result.stderr


def test_installed_code_sees_no_change(project, monkeypatch):
    library = """
        import importlib.util
        import numpy as np, pandas, PIL.Image

        def check():
            assert importlib.util.find_spec("sklearn.cross_validation") is None
            assert not hasattr(pandas.DataFrame(), "append")
            assert not hasattr(PIL.Image, "ANTIALIAS")
            assert not hasattr(np.zeros(1), "tostring")
            try:
                np.array([[1], []])
            except ValueError:
                print("refused")
    """
    main = """
        import library, numpy as np, pandas, PIL.Image
        np.array([[1], []]), pandas.DataFrame().append, PIL.Image.ANTIALIAS
        library.check()
    """
    project.write("site-packages/library.py", library)
    project.write("main.py", main)
    monkeypatch.setenv("PYTHONPATH", str(project.root / "site-packages"))
    assert project.output("main.py") == "refused\n"


def test_every_target_exists():
    targets = [target for names in table.NAMES.values() for target in names.values()]
    targets += [target for modules in table.MODULES.values() for target in modules]
    for target in targets + [wrapper for _, wrapper in table.CALLS.values()]:
        pkgutil.resolve_name(target)
