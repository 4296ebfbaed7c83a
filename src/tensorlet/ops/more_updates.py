"""The update rules of the optimizers that fewer programs use."""

from tensorlet import ir
from tensorlet.ir import Value

from .twins import on_resources
from .updates import Update

_ROWS = "indices: Tindices"


@on_resources("ResourceApplyAdadelta")
class ApplyAdadelta(Update):
    signature = "var: &T, accum: &T, accum_update: &T, lr: T, rho: T, epsilon: T, grad: T -> &T"

    def rule(
        self,
        var: Value,
        squares: Value,
        moves: Value,
        lr: Value,
        rho: Value,
        epsilon: Value,
        grad: Value,
    ) -> list[Value]:
        squares = squares * rho + grad * grad * (1 - rho)
        move = ir.sqrt(moves + epsilon) / ir.sqrt(squares + epsilon) * grad
        return [var - move * lr, squares, moves * rho + move * move * (1 - rho)]


@on_resources("ResourceSparseApplyAdadelta")
class SparseApplyAdadelta(ApplyAdadelta):
    signature = ApplyAdadelta.signature.replace(" ->", f", {_ROWS} ->")


def _shrunk(x: Value, amount: Value) -> Value:
    return x - ir.minimum(ir.maximum(x, -amount), amount)


def _proximal(var: Value, rate: Value, l1: Value, l2: Value, grad: Value) -> Value:
    return _shrunk(var - grad * rate, rate * l1) / (1 + l2 * rate)


@on_resources("ResourceApplyProximalGradientDescent")
class ApplyProximalGradientDescent(Update):
    signature = "var: &T, lr: T, l1: T, l2: T, grad: T -> &T"

    def rule(self, var: Value, lr: Value, **others: Value) -> list[Value]:
        return [_proximal(var, lr, **others)]


@on_resources("ResourceSparseApplyProximalGradientDescent")
class SparseApplyProximalGradientDescent(ApplyProximalGradientDescent):
    signature = f"var: &T, lr: T, l1: T, l2: T, grad: T, {_ROWS} -> &T"


@on_resources("ResourceApplyProximalAdagrad")
class ApplyProximalAdagrad(Update):
    signature = "var: &T, accum: &T, lr: T, l1: T, l2: T, grad: T -> &T"

    def rule(
        self, var: Value, squares: Value, lr: Value, grad: Value, **penalties: Value
    ) -> list[Value]:
        squares = squares + grad * grad
        return [_proximal(var, lr / ir.sqrt(squares), grad=grad, **penalties), squares]


@on_resources("ResourceSparseApplyProximalAdagrad")
class SparseApplyProximalAdagrad(ApplyProximalAdagrad):
    signature = ApplyProximalAdagrad.signature.replace(" ->", f", {_ROWS} ->")


@on_resources("ResourceApplyFtrl")
class ApplyFtrl(Update):
    signature = "var: &T, accum: &T, linear: &T, grad: T, lr: T, l1: T, l2: T, lr_power: T -> &T"

    def rule(
        self,
        var: Value,
        squares: Value,
        linear: Value,
        grad: Value,
        lr: Value,
        l1: Value,
        l2: Value,
        lr_power: Value,
    ) -> list[Value]:
        grown = squares + grad * grad
        before, after = (ir.power(x, -lr_power) for x in (squares, grown))
        linear = linear + (grad - (after - before) / lr * var)
        return [-_shrunk(linear, l1) / (after / lr + 2 * l2), grown, linear]


@on_resources("ResourceSparseApplyFtrl")
class SparseApplyFtrl(ApplyFtrl):
    signature = ApplyFtrl.signature.replace("grad: T,", f"grad: T, {_ROWS},")
