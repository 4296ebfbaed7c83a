import numpy as np
import pytest

from tensorlet.nets.simulate import simulate


def test_linear_is_two_normal_clouds():
    points, classes = simulate("linear", rows=20000)
    for label, centre in enumerate([(0.3, 0.1), (0.7, 0.5)]):
        np.testing.assert_allclose(points[classes == label].mean(0), centre, atol=0.005)
        np.testing.assert_allclose(points[classes == label].std(0), 0.1, atol=0.005)


def test_moons_are_half_circles_plus_noise():
    points, classes = simulate("moon", noise=0)
    upper, lower = points[classes == 0], (1, 0.5) - points[classes == 1]
    for arc in upper, lower:
        np.testing.assert_allclose(np.hypot(*arc.T), 1)
        assert (arc[:, 1] >= 0).all()
    assert (simulate("moon")[0] - points).std() == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize("dimensions", [2, 5])
def test_saturn_is_a_core_in_a_ring(dimensions):
    points, classes = simulate("saturn", rows=20000, dimensions=dimensions)
    core, ring = (np.linalg.norm(points[classes == label], axis=1) for label in (0, 1))
    np.testing.assert_allclose(np.quantile(core, [0, 0.5, 1]), [0, 2.5, 5], atol=0.1)
    np.testing.assert_allclose([ring.mean(), ring.std()], [10, 1], atol=0.05)


def test_clusters_have_25_points_at_each_corner():
    points, classes = simulate("clusters", noise=0)
    assert np.unique(points, axis=0, return_counts=True)[1].tolist() == [25] * 4
    assert (classes == (points[:, 0] != points[:, 1])).all()


@pytest.mark.parametrize(("gate", "labels"), [("or", "0111"), ("and", "0001"), ("xor", "0110")])
def test_truth_tables(tensorlet, gate, labels):
    rows = [
        f"{label},{bits}" for label, bits in zip(labels, ["0,0", "0,1", "1,0", "1,1"], strict=True)
    ]
    assert tensorlet(f"simulate {gate}").split() == ["label,x,y", *rows]
    assert tensorlet(f"simulate {gate} --no-header").split() == rows


def test_the_seed_decides_the_points(tensorlet):
    first, again, other = (tensorlet(f"simulate linear --rows 9 --seed {n}") for n in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("moon --rows 0", "rows must be"),
        ("moon --rows 999999999999", "1 to 50,000,000 rows"),
        ("moon --noise nan", "noise must be"),
        ("xor --dimensions 64", "2 to 20 dimensions"),
        ("mars", "invalid choice"),
    ],
)
def test_bad_options(tensorlet, options, cause):
    assert cause in tensorlet.refusal(f"simulate {options} --out points.csv")
