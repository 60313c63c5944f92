"""Composing one ONNX file from encoders' graphs and from formulas, which are written as if on arrays."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import NodeProto, helper, numpy_helper

from crewlabel.encoders.graph import IR_VERSION, OPSETS

Shape = Sequence[int | str]  # a name stands for any length


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor in a graph, or a sequence of them. Numbers and arrays that meet it are converted to its `dtype`."""

    graph: "Composition"
    name: str
    dtype: np.dtype[Any]

    def op(self, kind: str, *others: Any, dtype: DTypeLike | None = None, **attributes: Any) -> "Value":
        """Add a node whose first input is this, and return its output, which has this type unless `dtype` is given."""
        inputs = [self, *(own if isinstance(own, Value) else self.like(own) for own in others)]
        return self.graph.node(kind, inputs, [self.dtype if dtype is None else dtype], **attributes)[0]

    def like(self, values: Any) -> "Value":
        """Return a constant of this one's type. An array is stored in its own type, which may be smaller."""
        stored = values if isinstance(values, np.ndarray) else np.array(values, self.dtype)
        return self.graph.constant(stored).cast(self.dtype)

    def __add__(self, other: Any) -> "Value":
        return self.op("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.op("Sub", other)

    def __mul__(self, other: Any) -> "Value":
        return self.op("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.op("Div", other)

    __floordiv__ = __truediv__  # for whole numbers that are not negative

    def __mod__(self, other: Any) -> "Value":
        return self.op("Mod", other)

    def __matmul__(self, other: Any) -> "Value":
        return self.op("MatMul", other)

    def __gt__(self, other: Any) -> "Value":
        return self.op("Greater", other, dtype=bool)

    def __lt__(self, other: Any) -> "Value":
        return self.op("Less", other, dtype=bool)

    def equals(self, other: Any) -> "Value":
        """Return a mask of where the two are equal."""
        return self.op("Equal", other, dtype=bool)

    def cast(self, dtype: DTypeLike) -> "Value":
        """Return it in another type."""
        wanted = np.dtype(dtype)
        return self if wanted == self.dtype else self.op("Cast", dtype=wanted, to=_element_type(wanted))

    def choose(self, if_true: "Value", if_false: Any) -> "Value":
        """Return the one or the other, by this mask."""
        other = if_false if isinstance(if_false, Value) else if_true.like(if_false)
        return self.op("Where", if_true, other, dtype=if_true.dtype)

    def reduce(self, how: str, *axes: int, keep: bool = False) -> "Value":
        """Return the Sum, Mean or Max over these axes, or over all."""
        return self.op(f"Reduce{how}", *([self.graph.ints(axes)] if axes else []), keepdims=int(keep))

    def take(self, indices: Any, axis: int = 0) -> "Value":
        """Return its parts at these places along an axis."""
        return self.op("Gather", self.graph.ints(indices), axis=axis)

    def cut(self, start: "Value | int", end: "Value | int", axis: int = 0) -> "Value":
        """Return a slice along an axis."""
        return self.op("Slice", *(self.graph.ints(own).reshape(1) for own in (start, end, axis)))

    def length(self, axis: int = 0) -> "Value":
        """Return its length along an axis."""
        return self.op("Shape", dtype=np.int64).take(axis)

    def places(self) -> "Value":
        """Return the whole numbers from 0 up to this one, without it."""
        return self.like(0).op("Range", self, 1)

    def reshape(self, *shape: int) -> "Value":
        """Return it in this shape, in which 0 keeps a length."""
        return self.op("Reshape", self.graph.ints(shape))

    def unit(self) -> "Value":
        """Return it scaled to unit length along the last axis."""
        return self / (self * self).reduce("Sum", -1, keep=True).op("Sqrt").op("Max", 1e-12)

    def for_each(self, body: Callable[["Value"], "Value"]) -> "Value":
        """Return the results of `body` for each number below this one, stacked along a new first axis."""
        return self.graph.loop(self, body)

    def for_each_tensor(self, body: Callable[["Value"], "Value"]) -> "Value":
        """Return the results of `body` for each tensor of this sequence, stacked along a new first axis."""
        return self.op("SequenceLength", dtype=np.int64).for_each(lambda place: body(self.op("SequenceAt", place)))


class Composition:
    """An ONNX file under construction. `tokenizers` has the settings of the tokenizer that fills each such input."""

    def __init__(self) -> None:
        self.tokenizers: dict[str, Any] = {}
        opsets = [helper.make_opsetid(*own) for own in OPSETS.items()]
        self._model = onnx.ModelProto(ir_version=IR_VERSION, opset_import=opsets, producer_name="crewlabel")
        self._nodes: list[NodeProto] = []  # of the loop's body that is being written, or else of the whole
        self._names: Iterator[str] = (f"_{number}" for number in count())
        self._constants: dict[int, tuple[NDArray[Any], Value]] = {}  # the array is kept, so that its id is not reused

    @property
    def inputs(self) -> list[str]:
        """The names of the inputs so far."""
        return [own.name for own in self._model.graph.input]

    def input(self, name: str, dtype: DTypeLike, shape: Shape, *, is_sequence: bool = False) -> Value:
        """Return the input with this name, after adding it if it is new."""
        if name not in self.inputs:
            describe = helper.make_tensor_sequence_value_info if is_sequence else helper.make_tensor_value_info
            self._model.graph.input.append(describe(name, _element_type(dtype), shape))
        return Value(self, name, np.dtype(dtype))

    def tokens(self, tokenizer: Mapping[str, Any]) -> Value:
        """Return the input that takes a row of this tokenizer's ids for each text. Equal tokenizers share one."""
        new = f"tokenizer_{len(self.tokenizers) + 1}" if self.tokenizers else "tokenizer"
        name = next((name for name, known in self.tokenizers.items() if known == tokenizer), new)
        self.tokenizers[name] = tokenizer
        return self.input(name, np.int64, ["items", f"{name}_tokens"])

    def output(self, name: str, value: Value, shape: Shape) -> None:
        """Make a value the output with this name."""
        self._nodes.append(helper.make_node("Identity", [value.name], [name]))
        self._model.graph.output.append(helper.make_tensor_value_info(name, _element_type(value.dtype), shape))

    def node(self, kind: str, inputs: Sequence[Value], dtypes: Sequence[DTypeLike], **attributes: Any) -> list[Value]:
        """Add a node, and return its outputs, which have these types."""
        outputs = [Value(self, next(self._names), np.dtype(own)) for own in dtypes]
        names = [own.name for own in inputs], [own.name for own in outputs]
        self._nodes.append(helper.make_node(kind, *names, **attributes))
        return outputs

    def constant(self, values: NDArray[Any]) -> Value:
        """Return an array as a value. However often the same one is given, it is stored once."""
        if id(values) not in self._constants:
            self._constants[id(values)] = values, (value := Value(self, next(self._names), values.dtype))
            self._model.graph.initializer.append(numpy_helper.from_array(values, value.name))
        return self._constants[id(values)][1]

    def ints(self, values: Any) -> Value:
        """Return whole numbers as a value, unless they are one."""
        return values if isinstance(values, Value) else self.constant(np.array(values, np.int64))

    def concatenate(self, parts: Sequence[Value], axis: int) -> Value:
        """Return values joined along an axis."""
        return parts[0].op("Concat", *parts[1:], axis=axis)

    def loop(self, times: Value, body: Callable[[Value], Value]) -> Value:
        """Return the results of `body` for each number below `times`, stacked along a new first axis."""
        number, going = (Value(self, next(self._names), np.dtype(own)) for own in (np.int64, bool))
        inner, dtype = self._subgraph([number, going], lambda: [going, body(number)])
        return times.op("Loop", self.constant(np.array(True)), dtype=dtype, body=inner)

    def branch(self, condition: Value, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
        """Return the result of the one function or the other. Only that one's work is done."""
        (first, dtype), (second, _) = self._subgraph([], lambda: [then()]), self._subgraph([], lambda: [otherwise()])
        return condition.op("If", dtype=dtype, then_branch=first, else_branch=second)

    def _subgraph(self, inputs: list[Value], write: Callable[[], list[Value]]) -> tuple[onnx.GraphProto, np.dtype[Any]]:
        """Return the graph of the nodes that `write` adds, with scalar `inputs`, and the type of its last output."""
        outer, self._nodes = self._nodes, []
        outputs = [own.op("Identity") for own in write()]
        given, found = (
            [helper.make_tensor_value_info(own.name, _element_type(own.dtype), shape) for own in values]
            for values, shape in ((inputs, ()), (outputs, None))
        )
        inner, self._nodes = helper.make_graph(self._nodes, next(self._names), given, found), outer
        return inner, outputs[-1].dtype

    def include(self, file: Path, given: Value) -> Value:
        """Add the graph in a file, which has one input and one output, and return its output for the `given` input."""
        graph, prefix = onnx.load(file).graph, next(self._names)
        for node in graph.node:
            node.input[:] = [
                given.name if own == graph.input[0].name else own and f"{prefix}/{own}" for own in node.input
            ]
            node.output[:] = [f"{prefix}/{own}" for own in node.output]
        for weights in graph.initializer:
            weights.name = f"{prefix}/{weights.name}"
            # The runtime fuses steps only if their constants lie in the same loop. Unfused, they round differently,
            # which int8 magnifies. Matrices need not lie there, and are spared a copy for each enclosing loop.
            if len(weights.dims) == 2:
                self._model.graph.initializer.append(weights)
            else:
                self._nodes.append(helper.make_node("Constant", [], [weights.name], value=weights))
        self._nodes += graph.node
        return Value(self, f"{prefix}/{graph.output[0].name}", np.dtype(np.float32))

    def size(self) -> int:
        """Return how many bytes its arrays take."""
        return sum(own.ByteSize() for own in self._model.graph.initializer)

    def serialize(self, metadata: dict[str, str]) -> bytes:
        """Return the bytes of the file. Nothing can be added afterwards."""
        self._model.graph.name = "classifier"
        self._model.graph.node.extend(self._nodes)
        helper.set_model_props(self._model, metadata)
        return bytes(self._model.SerializeToString())


def _element_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
