"""The old names of other libraries. A target is a module, or `module:name`."""

_IMAGES = "tensorlet.launcher.libraries.images"
_OURS = "tensorlet.launcher.libraries.stand_ins"

# Modules that are gone, and those that hold their names now. The first that has a name gives it.
MODULES = {
    "scipy.misc": [_IMAGES],
    "scipy.sparse.linalg.eigen": ["scipy.sparse.linalg"],
    "scipy.sparse.linalg.eigen.arpack": ["scipy.sparse.linalg"],
    "sklearn.cross_validation": ["tensorlet.launcher.libraries.folds", "sklearn.model_selection"],
    "sklearn.datasets.samples_generator": ["sklearn.datasets"],
    "sklearn.externals.joblib": ["joblib"],
    "sklearn.externals.six": ["six"],
    "sklearn.grid_search": ["sklearn.model_selection"],
    "sklearn.learning_curve": ["sklearn.model_selection"],
    "sklearn.preprocessing.label": ["sklearn.preprocessing"],
}

_IMAGE_NAMES = "bytescale fromimage imread imresize imrotate imsave toimage"

# Names that are gone from a module or class that is still there.
NAMES = {
    "matplotlib.pyplot": {"hold": f"{_OURS}:hold"},
    "networkx": {
        "adj_matrix": f"{_OURS}:adj_matrix",
        "from_numpy_matrix": "networkx:from_numpy_array",
        "from_scipy_sparse_matrix": "networkx:from_scipy_sparse_array",
        "to_numpy_matrix": f"{_OURS}:to_numpy_matrix",
        "to_scipy_sparse_matrix": f"{_OURS}:to_scipy_sparse_matrix",
    },
    "pandas:DataFrame": {
        "append": f"{_OURS}:append_rows",
        "as_matrix": f"{_OURS}:as_matrix",
        "iteritems": "pandas:DataFrame.items",
        "ix": f"{_OURS}:ix",
    },
    "pandas:Series": {
        "as_matrix": f"{_OURS}:as_matrix",
        "iteritems": "pandas:Series.items",
        "ix": f"{_OURS}:ix",
    },
    "PIL.Image": {"ANTIALIAS": "PIL.Image:LANCZOS"},
    "scipy.misc": {name: f"{_IMAGES}:{name}" for name in _IMAGE_NAMES.split()}
    | {name: f"scipy.special:{name}" for name in ("comb", "factorial", "logsumexp")},
    "scipy.ndimage": {"imread": f"{_IMAGES}:imread"},
}

# Functions that behave otherwise now: their library, and what wraps them in the user's calls.
CALLS = {
    "adjacency_matrix": ("networkx", f"{_OURS}:giving_matrix"),
    "array": ("numpy", f"{_OURS}:taking_ragged"),
    "asarray": ("numpy", f"{_OURS}:taking_ragged"),
    "fromstring": ("numpy", f"{_OURS}:taking_bytes"),
    "hist": ("matplotlib", f"{_OURS}:taking_normed"),
    "histogram": ("numpy", f"{_OURS}:taking_normed"),
}

# Methods that NumPy's arrays have lost, and their successors.
ARRAY_METHODS = {"tostring": "tobytes"}

# Settings of matplotlib that used to be lists of lines.
LINE_SETTINGS = ("pgf.preamble", "text.latex.preamble")
