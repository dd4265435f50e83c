"""CUDA graphs. These networks are so small that launching their kernels takes most of the time."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

MAX_GRAPH_COUNT = 16  # per cache; the least recently used is evicted


@cache
def _get_capture_stream() -> torch.cuda.Stream:
    return torch.cuda.Stream()


class _CapturedGraph:
    def __init__(self, function: Callable[..., Tensor], inputs: tuple[Tensor, ...]) -> None:
        self._static_inputs = [tensor.clone() for tensor in inputs]
        self._graph = torch.cuda.CUDAGraph()
        stream = _get_capture_stream()
        with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
            self._static_output = function(*self._static_inputs)

    def replay(self, inputs: tuple[Tensor, ...]) -> Tensor:
        torch._foreach_copy_(self._static_inputs, inputs)
        self._graph.replay()
        return self._static_output.clone()


class CudaGraphCache:
    """The graphs of one function, keyed by the shapes of its inputs."""

    def __init__(self) -> None:
        # None marks shapes that have been warmed up, but not yet captured.
        self._graphs: dict[tuple[torch.Size, ...], _CapturedGraph | None] = {}

    def call(self, function: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        """`function(*inputs)`. On a GPU, a graph is replayed from the second call of each shape."""
        if not inputs[0].is_cuda:
            return function(*inputs)
        shapes = tuple(tensor.shape for tensor in inputs)
        if shapes in self._graphs:
            graph = self._graphs.pop(shapes) or _CapturedGraph(function, inputs)
            self._graphs[shapes] = graph
            return graph.replay(inputs)
        if len(self._graphs) == MAX_GRAPH_COUNT:
            del self._graphs[next(iter(self._graphs))]
        # The first call is eager, because compiling a kernel or filling a cache cannot be captured.
        torch.cuda.synchronize()
        with torch.cuda.stream(_get_capture_stream()):
            output = function(*inputs)
        torch.cuda.synchronize()
        self._graphs[shapes] = None
        return output
