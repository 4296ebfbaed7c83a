"""Points in the plane in two classes. Each function returns points and their classes."""

import numpy as np


def linear(random, count):
    classes = random.randint(2, size=count)
    centres = np.array([[0.3, 0.1], [0.7, 0.5]])
    return centres[classes] + random.normal(0, 0.1, (count, 2)), classes


def clusters(random, count):
    corners = random.randint(2, size=(count, 2))
    return corners + random.normal(0, 0.2, (count, 2)), corners[:, 0] ^ corners[:, 1]


def moons(random, count):
    classes = random.randint(2, size=count)
    arc = _on_circle(random.uniform(0, np.pi, count))
    points = np.where(classes[:, None], [1, 0.5] - arc, arc)
    return points + random.normal(0, 0.2, (count, 2)), classes


def saturn(random, count):
    classes = random.randint(2, size=count)
    radii = np.where(classes, random.normal(10, 1, count), random.uniform(0, 5, count))
    return radii[:, None] * _on_circle(random.uniform(0, 2 * np.pi, count)), classes


def _on_circle(angles):
    return np.column_stack([np.cos(angles), np.sin(angles)])
