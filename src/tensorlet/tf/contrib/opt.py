"""`tf.contrib.opt`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tensorlet import tf
from tensorlet.graph.tensor import Tensor

from .._namespace import missing_names as _missing_names


class ScipyOptimizerInterface:
    """Minimises with SciPy, over all the variables as one vector."""

    def __init__(
        self,
        loss: Tensor,
        var_list: Any = None,
        equalities: Any = None,
        inequalities: Any = None,
        var_to_bounds: Any = None,
        **optimizer_kwargs: Any,
    ) -> None:
        self.optimizer_kwargs = optimizer_kwargs
        self._variables = tf.trainable_variables() if var_list is None else list(var_list)
        self._bounds = var_to_bounds
        self._loss = loss, self._gradient(loss)
        given = {"eq": equalities, "ineq": inequalities}
        self._constraints = [
            (kind, x, self._gradient(x)) for kind in given for x in given[kind] or ()
        ]
        self._vector = tf.placeholder(self._loss[1].dtype, self._loss[1].shape)
        pieces = tf.split(self._vector, [v.shape.num_elements() for v in self._variables])
        self._assign = tf.group(
            [v.assign(tf.reshape(x, v.shape)) for v, x in zip(self._variables, pieces, strict=True)]
        )

    def _gradient(self, y: Tensor) -> Tensor:
        grads = tf.gradients(y, self._variables, unconnected_gradients="zero")
        return tf.concat(
            [
                tf.reshape(grad, [v.shape.num_elements()])
                for grad, v in zip(grads, self._variables, strict=True)
            ],
            0,
        )

    def minimize(
        self,
        session: Any = None,
        feed_dict: Any = None,
        fetches: Any = None,
        step_callback: Any = None,
        loss_callback: Any = None,
    ) -> None:
        import scipy.optimize

        session = session or tf.get_default_session()

        def evaluating(tensors: Any) -> Callable[[np.ndarray], Any]:
            def evaluate(vector: np.ndarray) -> Any:
                session.run(self._assign, {self._vector: vector})
                return session.run(tensors, feed_dict)

            return evaluate

        def objective(vector: np.ndarray) -> tuple[Any, np.ndarray]:
            loss, gradient, *watched = evaluating([*self._loss, *(fetches or ())])(vector)
            if loss_callback:
                loss_callback(*watched)
            return float(loss), gradient.astype(np.float64)

        constraints = [
            {"type": kind, "fun": evaluating(x), "jac": evaluating(grad)}
            for kind, x, grad in self._constraints
        ]
        options = {
            "method": "L-BFGS-B",
            "constraints": constraints,
            "bounds": self._limits(),
        } | self.optimizer_kwargs
        start = np.concatenate(
            [np.ravel(x) for x in session.run(self._variables)], dtype=np.float64
        )
        result = scipy.optimize.minimize(
            objective, start, jac=True, callback=step_callback, **options
        )
        tf.logging.info(
            "Optimization terminated: %s, after %s evaluations", result.message, result.get("nfev")
        )
        session.run(self._assign, {self._vector: result.x})

    def _limits(self) -> Any:
        if not self._bounds:
            return None
        sides = [
            [
                np.broadcast_to(x, [int(size) for size in v.shape]).ravel()
                for x in self._bounds.get(v, (-np.inf, np.inf))
            ]
            for v in self._variables
        ]
        return np.concatenate(sides, 1).T


__getattr__ = _missing_names(__name__)
