"""Writes LLVM's textual IR, with typed registers that have Python's operators.

Text is several times quicker to produce than llvmlite's own objects.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

BOOL, INT32, INT64 = np.dtype(bool), np.dtype(np.int32), np.dtype(np.int64)
BYTE, POINTER = np.dtype(np.uint8), np.dtype(object)

_ARITHMETIC = {"add": "fadd", "sub": "fsub", "mul": "fmul", "div": "fdiv", "rem": "frem"}
_NEUTRAL = {"add": 0, "sub": 0, "mul": 1}
_MOST_OPTIMIZED_CALLS = 400


@cache
def type_name(dtype: np.dtype, lanes: int = 1) -> str:
    names = {"f": "float", "d": "double", "?": "i1", "O": "ptr"}
    element = names.get(dtype.char) or f"i{8 * dtype.itemsize}"
    return element if lanes == 1 else f"<{lanes} x {element}>"


def _literal(value: Any, dtype: np.dtype) -> str:
    if dtype.kind == "f":
        return "0x" + struct.pack(">d", float(dtype.type(value))).hex()
    return "null" if dtype == POINTER else str(int(value))


def _binary(name: str, swap: bool = False) -> Callable[[Reg, Any], Reg]:
    def apply(self: Reg, other: Any) -> Reg:
        is_integer = self.dtype.kind != "f"
        commutes = not swap or name != "sub"
        if is_integer and commutes and isinstance(other, int) and _NEUTRAL.get(name) == other:
            return self
        a, b = self.code.alike(*((other, self) if swap else (self, other)))
        opcode = name if is_integer else _ARITHMETIC[name]
        if name in ("div", "rem", "shr") and is_integer:
            signed, unsigned = ("a", "l") if name == "shr" else ("s", "u")
            opcode = (signed if a.dtype.kind == "i" else unsigned) + name
        return a.code.pure(f"{opcode} {a}, {b.name}", a.dtype, a.lanes)

    return apply


def _comparison(relation: str) -> Callable[[Reg, Any], Reg]:
    def apply(self: Reg, other: Any) -> Reg:
        a, b = self.code.alike(self, other)
        if a.dtype.kind == "f":
            opcode = "fcmp " + ("u" if relation == "ne" else "o")
        else:
            sign = "" if relation in ("eq", "ne") else "s" if a.dtype.kind == "i" else "u"
            opcode = "icmp " + sign
        return a.code.pure(f"{opcode}{relation} {a}, {b.name}", BOOL, a.lanes)

    return apply


class Reg:
    """A scalar or a vector. Operators turn numbers and scalars into vectors as needed.

    `/` and `%` are the machine's own, and on integers need a safe divisor.
    """

    def __init__(self, code: Function, name: str, dtype: np.dtype, lanes: int = 1) -> None:
        self.code = code
        self.name = name
        self.dtype = dtype
        self.lanes = lanes
        self.type = type_name(dtype, lanes)

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    __add__, __radd__ = _binary("add"), _binary("add", swap=True)
    __sub__, __rsub__ = _binary("sub"), _binary("sub", swap=True)
    __mul__, __rmul__ = _binary("mul"), _binary("mul", swap=True)
    __truediv__, __mod__ = _binary("div"), _binary("rem")
    __and__, __or__, __xor__ = _binary("and"), _binary("or"), _binary("xor")
    __lshift__, __rshift__ = _binary("shl"), _binary("shr")
    __lt__, __le__ = _comparison("lt"), _comparison("le")
    __gt__, __ge__ = _comparison("gt"), _comparison("ge")
    __eq__, __ne__ = _comparison("eq"), _comparison("ne")  # type: ignore[assignment]

    def __bool__(self) -> bool:
        raise TypeError("a register has no value until the code runs")

    def __neg__(self) -> Reg:
        if self.dtype.kind == "f":
            return self.code.pure(f"fneg {self}", self.dtype, self.lanes)
        return 0 - self

    def __floordiv__(self, other: Any) -> Reg:
        """Safe for every divisor: zero counts as one."""
        quotient, remainder = divmod(self, other)
        divisor = self.code.alike(self, other)[1]
        return quotient - ((remainder != 0) & ((remainder < 0) ^ (divisor < 0))).to(self.dtype)

    def __rfloordiv__(self, other: Any) -> Reg:
        return self.code.constant(other, self.dtype) // self

    def __divmod__(self, other: Any) -> tuple[Reg, Reg]:
        """As in C, and safe for every divisor."""
        x, y = self.code.alike(self, other)
        if x.dtype.kind == "u":
            y = (y == 0).select(1, y)
            return x / y, x % y
        # The least integer over -1 would trap, like a division by zero.
        safe = ((y == 0) | (y == -1)).select(1, y)
        return (y == -1).select(-x, x / safe), x % safe

    def select(self, if_true: Any, if_false: Any) -> Reg:
        a, b = self.code.alike(if_true, if_false, lanes=self.lanes)
        return self.code.pure(f"select {self}, {a}, {b}", a.dtype, a.lanes)

    def to(self, dtype: np.dtype) -> Reg:
        """Converts the value. A float must fit the integer type."""
        source = self.dtype
        if dtype == source:
            return self
        if dtype == BOOL:
            return self != 0
        is_wider = source == BOOL or dtype.itemsize > source.itemsize
        if source.kind == "f":
            opcode = "fptosi" if dtype.kind != "f" else "fpext" if is_wider else "fptrunc"
        elif dtype.kind == "f":
            opcode = "sitofp" if source.kind == "i" else "uitofp"
        elif is_wider:
            opcode = "sext" if source.kind == "i" else "zext"
        else:
            opcode = "trunc" if dtype.itemsize < source.itemsize else "bitcast"
        return self._convert(opcode, dtype)

    def view(self, dtype: np.dtype) -> Reg:
        return self._convert("bitcast", dtype)

    def _convert(self, opcode: str, dtype: np.dtype) -> Reg:
        return self.code.pure(
            f"{opcode} {self} to {type_name(dtype, self.lanes)}", dtype, self.lanes
        )

    def splat(self, lanes: int) -> Reg:
        if self.lanes == lanes:
            return self
        if not self.name.startswith("%"):
            return Reg(self.code, f"splat ({self})", self.dtype, lanes)
        vector = type_name(self.dtype, lanes)
        first = self.code.pure(f"insertelement {vector} poison, {self}, i32 0", self.dtype, lanes)
        return first.shuffle([0] * lanes)

    def shuffle(self, picks: Sequence[int], other: Reg | None = None) -> Reg:
        """The chosen lanes of this vector followed by `other`."""
        if len(picks) == 1:
            return self.code.pure(f"extractelement {self}, i32 {picks[0]}", self.dtype)
        mask = self.code.vector(picks, INT32)
        return self.code.pure(
            f"shufflevector {self}, {self if other is None else other}, {mask}",
            self.dtype,
            len(picks),
        )

    def intrinsic(self, name: str, *others: Any) -> Reg:
        operands = self.code.alike(self, *others)
        first = operands[0]
        return self.code.call(
            f"llvm.{name}.{suffix(first)}", first.dtype, *operands, lanes=first.lanes
        )

    def offset(self, elements: Reg | int, dtype: np.dtype) -> Reg:
        """This pointer, moved on by a number of elements."""
        if isinstance(elements, int):
            if elements == 0:
                return self
            elements = self.code.constant(elements)
        element = "i8" if dtype == BOOL else type_name(dtype)
        text = f"getelementptr {element}, {self}, {elements}"
        return self.code.pure(text, POINTER, max(self.lanes, elements.lanes))

    def load(self, dtype: np.dtype, lanes: int = 1) -> Reg:
        text = f"load {type_name(dtype, lanes)}, {self}, align {dtype.itemsize}"
        return self.code.emit(text, dtype, lanes)

    def store(self, value: Reg) -> None:
        self.code.line(f"store {value}, {self}, align {value.dtype.itemsize}")

    def atomic_load(self) -> Reg:
        return self.code.emit(f"load atomic i64, {self} seq_cst, align 8", INT64)

    def atomic(self, operation: str, value: int) -> Reg:
        """Combines an integer into this address, and returns what was there."""
        return self.code.emit(f"atomicrmw {operation} {self}, i64 {value} seq_cst", INT64)


def suffix(value: Reg) -> str:
    """How the name of an intrinsic spells a type."""
    kind = "f" if value.dtype.kind == "f" else "i"
    element = "p0" if value.dtype == POINTER else f"{kind}{8 * value.dtype.itemsize}"
    return element if value.lanes == 1 else f"v{value.lanes}{element}"


class Function:
    def __init__(self, declarations: dict[str, str]) -> None:
        """`declarations` collects what this function calls, by name."""
        self.parameters: list[Reg] = []
        self._declarations = declarations
        self._lines: list[str] = []
        self._locals: list[str] = []
        self._count = self._calls = 0
        self._known: dict[str, Reg] = {}
        self._block = ""
        self.start(self.label())

    def text(self) -> str:
        """All of the definition that follows the function's name."""
        parameters = ", ".join(map(str, self.parameters))
        entry, *rest = self._lines
        # The code generator takes far more than linear time over a long list of calls.
        effort = " optnone" if self._calls > _MOST_OPTIMIZED_CALLS else ""
        return "\n".join(
            [f"({parameters}) nounwind noinline{effort} {{", entry, *self._locals, *rest, "}"]
        )

    def label(self) -> str:
        self._count += 1
        return f"%v{self._count}"

    def start(self, label: str) -> None:
        """Begins a block. It may be reached from anywhere, so earlier results are not shared."""
        self._known = {}
        self._continue(label)

    def _continue(self, label: str) -> None:
        self._block = label
        self._lines.append(label[1:] + ":")

    def parameter(self, dtype: np.dtype) -> Reg:
        self.parameters.append(Reg(self, self.label(), dtype))
        return self.parameters[-1]

    def line(self, text: str) -> None:
        self._lines.append("  " + text)

    def emit(self, text: str, dtype: np.dtype, lanes: int = 1) -> Reg:
        result = Reg(self, self.label(), dtype, lanes)
        self.line(f"{result.name} = {text}")
        return result

    def pure(self, text: str, dtype: np.dtype, lanes: int = 1) -> Reg:
        """As `emit`, for an instruction whose result can be shared."""
        known = self._known.get(text)
        if known is None or known.dtype != dtype:
            known = self._known[text] = self.emit(text, dtype, lanes)
        return known

    def constant(self, value: Any, dtype: np.dtype = INT64) -> Reg:
        return value if isinstance(value, Reg) else Reg(self, _literal(value, dtype), dtype)

    def vector(self, values: Sequence[Any], dtype: np.dtype) -> Reg:
        elements = ", ".join(f"{type_name(dtype)} {_literal(value, dtype)}" for value in values)
        return Reg(self, f"<{elements}>", dtype, len(values))

    def alike(self, *values: Any, lanes: int = 1) -> list[Reg]:
        registers = [value for value in values if isinstance(value, Reg)]
        lanes = max(lanes, *(register.lanes for register in registers))
        return [self.constant(value, registers[0].dtype).splat(lanes) for value in values]

    def call(self, name: str, dtype: np.dtype | None, *arguments: Reg, lanes: int = 1) -> Any:
        """A function that the module does not define is declared from this call."""
        self._calls += not name.startswith("llvm.")
        result = "void" if dtype is None else type_name(dtype, lanes)
        types = ", ".join(argument.type for argument in arguments)
        self._declarations[name] = f"declare {result} @{name}({types})"
        text = f"call {result} @{name}({', '.join(map(str, arguments))})"
        return self.line(text) if dtype is None else self.emit(text, dtype, lanes)

    def address(self, name: str) -> Reg:
        """That of one of the module's functions or variables."""
        return Reg(self, f"@{name}", POINTER)

    def local(self, dtype: np.dtype, count: int = 1) -> Reg:
        """A pointer to memory on the stack."""
        pointer = Reg(self, self.label(), POINTER)
        self._locals.append(f"  {pointer.name} = alloca {type_name(dtype)}, i32 {count}")
        return pointer

    def jump(self, label: str) -> None:
        self.line(f"br label {label}")

    def jump_if(self, condition: Reg, label: str) -> None:
        otherwise = self.label()
        self.line(f"br {condition}, label {label}, label {otherwise}")
        self._continue(otherwise)

    @contextmanager
    def when(self, condition: Reg) -> Iterator[None]:
        end, known = self.label(), dict(self._known)
        self.jump_if(condition ^ True, end)
        yield
        self.jump(end)
        self.start(end)
        self._known = known

    def each(self, start: Reg | int, stop: Reg | int, body: Callable[[Reg], object]) -> None:
        """`for i in range(start, stop): body(i)`."""

        def step(i: Reg | int, nothing: list[Reg]) -> list[Reg]:
            body(self.constant(i))
            return nothing

        self.loop(start, stop, 1, step, [])

    def loop(
        self,
        start: Reg | int,
        stop: Reg | int,
        step: int,
        body: Callable[[Reg | int, list[Reg]], list[Reg]],
        carried: list[Reg],
    ) -> list[Reg]:
        """`for i in range(start, stop, step): carried = body(i, carried)`."""
        if isinstance(start, int) and isinstance(stop, int) and start + step >= stop:
            return body(start, carried) if start < stop else carried
        before = self._block
        head = self.label()
        end = self.label()
        known = dict(self._known)
        firsts = [self.constant(start), *carried]
        counter, *current = merged = [Reg(self, self.label(), x.dtype, x.lanes) for x in firsts]
        self.jump(head)
        self._continue(head)
        position = len(self._lines)
        self.jump_if(counter >= stop, end)
        nexts = body(counter, current)
        nexts = [counter + step, *nexts]
        self._lines[position:position] = [
            f"  {x.name} = phi {x.type} [{first.name}, {before}], [{last.name}, {self._block}]"
            for x, first, last in zip(merged, firsts, nexts, strict=True)
        ]
        self.jump(head)
        self.start(end)
        self._known = known
        return current


class Module:
    def __init__(self) -> None:
        # For writers to keep what they need not write again.
        self.written: dict[str, Any] = {}
        self._declarations: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._definitions: dict[str, str] = {}

    def function(self) -> Function:
        return Function(self._declarations)

    def define(self, function: Function, result: str = "void", name: str | None = None) -> str:
        """Returns the function's name. Equal functions without one are defined once."""
        text = function.text()
        linkage = "" if name else "internal "
        name = name or self._names.setdefault(text, f"kernel{len(self._names)}")
        self._definitions[name] = f"define {linkage}{result} @{name}{text}"
        return name

    def define_zeros(self, name: str, size: int) -> None:
        self._definitions[name] = f"@{name} = global [{size} x i8] zeroinitializer, align 128"

    def text(self) -> str:
        declared = [
            text for name, text in self._declarations.items() if name not in self._definitions
        ]
        return "\n\n".join([*self._definitions.values(), "\n".join(declared)])
