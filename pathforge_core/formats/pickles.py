"""Reading the data in a pickle without running it.

A pickle is a program for a small stack machine, and ``pickle.load`` lets it call any function.
This module has its own machine, which imports nothing and calls nothing that the file names. It
builds containers, numbers and text, and for the few names that NumPy writes, it builds arrays
from bytes whose type and length it has checked.
"""

import io
import math
import pickletools
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.model.failures import REDO
from pathforge_core.model.problem import InputError, refuse

_PLAIN_DATA = "Save only dicts, lists, numbers, text and NumPy arrays, or save a table."
_TYPE_CODE = re.compile(r"b1|[iu][1248]|f[248]|[US][0-9]{1,6}|O[48]")
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
#: The instructions whose argument is a number, text or bytes.
_LITERALS = frozenset(
    opcode.name
    for opcode in pickletools.opcodes
    if re.search(r"(INT|LONG|FLOAT|STRING|UNICODE|BYTES|BYTEARRAY)[0-9]?$", opcode.name)
)
_TUPLE_SIZES = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_MAX_DIMENSIONS = 8


@dataclass(frozen=True, slots=True)
class _Global:
    """The name of an allowed function or class."""

    name: str


@dataclass(slots=True)
class _Pending:
    """A dtype or an array. NumPy writes each as an empty object, and later gives its state."""

    value: Any = None


@dataclass(slots=True)
class _Machine:
    stack: list[Any] = field(default_factory=list)
    #: The stacks that open marks have set aside.
    outer: list[list[Any]] = field(default_factory=list)
    memo: dict[int, Any] = field(default_factory=dict)
    #: The values and characters that were copied or inspected. References can multiply these.
    work: int = 0
    #: By a container's ``id`` and depth: its copy, and the work that the copy took.
    copies: dict[tuple[int, int], tuple[Any, int]] = field(default_factory=dict)

    def step(self, opcode: str, argument: Any) -> None:
        stack = self.stack
        match opcode:
            case _ if opcode in _LITERALS:
                stack.append(bytes(argument) if opcode == "BYTEARRAY8" else argument)
            case "MEMOIZE" | "PUT" | "BINPUT" | "LONG_BINPUT":
                self.memo[len(self.memo) if argument is None else _index(argument)] = stack[-1]
            case "GET" | "BINGET" | "LONG_BINGET":
                stack.append(self.memo[argument])
            case "MARK":
                self.outer.append(stack)
                self.stack = []
            case "TUPLE" | "LIST" | "FROZENSET":
                items = self._marked()
                self.stack.append(items)
            case "EMPTY_TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append([stack.pop() for _ in range(_TUPLE_SIZES[opcode])][::-1])
            case "EMPTY_LIST" | "EMPTY_SET":
                stack.append([])
            case "APPEND" | "APPENDS" | "ADDITEMS":
                items = [stack.pop()] if opcode == "APPEND" else self._marked()
                list.extend(self.stack[-1], items)
            case "EMPTY_DICT":
                stack.append({})
            case "DICT" | "SETITEM" | "SETITEMS":
                items = [stack.pop(), stack.pop()][::-1] if opcode == "SETITEM" else self._marked()
                self.stack += [{}] if opcode == "DICT" else []
                keys = map(self._key, items[::2])
                dict.update(self.stack[-1], zip(keys, items[1::2], strict=True))
            case "GLOBAL" | "INST":
                stack.append(_allowed(*argument.split(" ", 1)))
            case "STACK_GLOBAL":
                stack.append(_allowed(*[stack.pop(), stack.pop()][::-1]))
            case "REDUCE":
                arguments, function = stack.pop(), stack.pop()
                stack.append(_CONSTRUCTORS[function.name](self, *_as_list(arguments)))
            case "BUILD":
                self._build(_as_list(stack.pop()), stack[-1])
            case _ if opcode in _CONSTANTS:
                stack.append(_CONSTANTS[opcode])
            case _ if opcode not in ("PROTO", "FRAME", "STOP"):
                raise refuse(
                    "unsafe-pickle", f"The pickle is not plain data: it uses {opcode}", _PLAIN_DATA
                )

    def plain(self, value: Any, depth: int = 0) -> Any:
        """Copy a value without this module's helper objects, and check its size and depth."""
        limits.at_most(limits.NESTING, depth, "or more levels of nesting in the pickle")
        self._count(len(value) if isinstance(value, str | bytes) else 0)
        if isinstance(value, _Pending) and isinstance(value.value, list | np.ndarray):
            value = value.value
        if isinstance(value, dict | list):
            return self._copy(value, depth + 1)
        if isinstance(value, np.ndarray):
            self._count(value.nbytes + math.prod(max(size, 1) for size in value.shape))
        elif isinstance(value, _Pending | _Global) or _is_huge(value):
            raise ValueError("Not data.")
        return value

    def _copy(self, value: dict[Any, Any] | list[Any], depth: int) -> Any:
        """Copy a container once. Each further reference to it only counts its size again."""
        if known := self.copies.get((id(value), depth)):
            self._count(known[1])
            return known[0]
        before, copy = self.work, value
        if isinstance(value, dict):
            copy = {self.plain(key): self.plain(item, depth) for key, item in value.items()}
        else:
            copy = [self.plain(item, depth) for item in value]
        self.copies[id(value), depth] = copy, self.work - before
        return copy

    def _marked(self) -> list[Any]:
        items, self.stack = self.stack, self.outer.pop()
        return items

    def _count(self, size: int) -> None:
        self.work += size + limits.PICKLE_BYTES // limits.PICKLE_STEPS
        limits.at_most(2 * limits.PICKLE_BYTES, self.work, "or more bytes of data in the pickle")

    def _key(self, key: Any) -> str:
        """Return a key as text, so that neither its depth nor its hash can be a burden."""
        parts = [self.plain(part) for part in (key if isinstance(key, list) else [key])]
        if any(isinstance(part, dict | list | np.ndarray) for part in parts):
            raise ValueError("A key is nested.")
        return ", ".join(map(str, parts))

    def _build(self, state: list[Any], target: Any) -> None:
        if not isinstance(target, _Pending):
            raise ValueError("Only arrays and their types have a state.")
        if isinstance(target.value, np.dtype):
            target.value = target.value.newbyteorder(">" if state[1] == ">" else "<")
        else:
            *_, shape, dtype, is_fortran, data = state
            target.value = self._array(data, dtype, shape, "F" if is_fortran is True else "C")

    def _array(self, data: Any, dtype: Any, shape: Any, order: Any) -> Any:
        """Return an array of numbers or text, or a flat list in place of an array of objects."""
        sizes = list(map(_index, _as_list(shape)[: _MAX_DIMENSIONS + 1]))
        if not isinstance(dtype := dtype.value, np.dtype) or len(sizes) > _MAX_DIMENSIONS:
            raise ValueError("Not an array.")
        if dtype.hasobject:
            if sum(size > 1 for size in sizes) > 1 or len(_as_list(data)) != math.prod(sizes):
                raise ValueError("An array of objects must be a single row or column.")
            return data
        data = self._encoded(data, "latin1") if isinstance(data, str) else data
        if not isinstance(data, bytes) or len(data) != math.prod(sizes) * dtype.itemsize:
            raise ValueError("The bytes do not fit the shape.")
        self._count(len(data))
        if dtype.kind == "U":
            data.decode("utf-32-be" if dtype.byteorder == ">" else "utf-32-le")
        if not dtype.itemsize:
            return np.broadcast_to(np.array(""), sizes)
        return np.frombuffer(data, dtype).reshape(sizes, order="F" if order == "F" else "C")

    def _from_buffer(self, data: Any, dtype: Any, shape: Any, order: Any, axes: Any = None) -> Any:
        """Protocol 5 writes a transposed array as it lies in memory, with the order of its axes."""
        array = self._array(data, dtype, shape, order)
        return array if axes is None else array.transpose(list(map(_index, _as_list(axes))))

    def _scalar(self, dtype: Any, data: Any) -> Any:
        return self._array(data, dtype, [], "C").item()

    def _dtype(self, code: Any, *_: Any) -> _Pending:
        if not _TYPE_CODE.fullmatch(code):
            cause = "The pickle has an array of something other than numbers or text"
            raise refuse("unsafe-pickle", cause, _PLAIN_DATA, found=[code])
        return _Pending(np.dtype("O" if code.startswith("O") else code))

    def _encoded(self, text: Any = "", encoding: Any = "latin1") -> bytes:
        """Protocols 0 to 2 write bytes as text."""
        if encoding != "latin1":
            raise ValueError("Not bytes.")
        self._count(len(text))
        return str.encode(text, "latin1")


_CONSTRUCTORS: dict[str, Callable[..., Any]] = {
    "numpy.core.multiarray._reconstruct": lambda *_: _Pending(),
    "numpy.core.multiarray.scalar": _Machine._scalar,
    "numpy.core.numeric._frombuffer": _Machine._from_buffer,
    "numpy.dtype": _Machine._dtype,
    "_codecs.encode": _Machine._encoded,
    "builtins.bytes": _Machine._encoded,
    "builtins.set": lambda _, items: _as_list(items),
    "builtins.frozenset": lambda _, items: _as_list(items),
}


def parse_pickle(data: bytes) -> list[Any]:
    """Return the data of each dump in a file, or raise ``InputError`` if one holds anything else.

    Tuples and sets become lists, keys become text, and NumPy scalars become Python's own.
    """
    dumps, stream, steps, work = list[Any](), io.BytesIO(data), 0, 0
    try:
        while not dumps or stream.tell() < len(data):
            machine = _Machine(work=work)
            for opcode, argument, _ in pickletools.genops(stream):
                steps += 1
                limits.at_most(limits.PICKLE_STEPS, steps, "or more instructions in the pickle")
                machine.step(opcode.name, argument)
            (result,) = machine.stack
            dumps.append(machine.plain(result))
            work = machine.work
        return dumps
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, Warning):
        raise refuse(
            "damaged", "The file is damaged, or is no pickle of plain data", REDO
        ) from None


def _allowed(module: Any, name: Any) -> _Global:
    written = ".".join([module, name])[:200]
    current = written.replace("numpy._core.", "numpy.core.").replace("__builtin__.", "builtins.")
    if current not in _CONSTRUCTORS and current != "numpy.ndarray":
        cause = f"The pickle refers to {written}, which is not loaded because it could run code"
        raise refuse("unsafe-pickle", cause, _PLAIN_DATA)
    return _Global(current)


def _index(value: Any) -> int:
    if type(value) is not int or not 0 <= value < 2**32:
        raise ValueError("Not a size.")
    return value


def _as_list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError("Not a sequence.")
    return value


def _is_huge(value: Any) -> bool:
    return isinstance(value, int) and value.bit_length() > 128
