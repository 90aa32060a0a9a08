"""Products, convolutions, pooling and normalizations. Images are [batch, channel, *space]."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import ringsmith as rs

from ..._source import refusal
from .common import Operator, Tensor, axes_of, by_channel, choice
from .reductions import one_hot_maximum

_EPSILON = 1e-5  # ONNX's default, for every normalization.


class _Axis(NamedTuple):
    """How windows slide along one axis of space."""

    extent: int
    taps: int
    stride: int
    dilation: int
    before: int
    after: int
    windows: int

    @property
    def span(self) -> int:
        return (self.taps - 1) * self.dilation + 1

    @property
    def places(self) -> Tensor:
        """[window, tap]. Those in the padding are negative, or `extent` and more."""
        starts = np.arange(self.windows) * self.stride - self.before
        return np.add.outer(starts, np.arange(self.taps) * self.dilation)


def _axes(
    x: Tensor,
    kernel_shape: Sequence[int],
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
    dilations: Sequence[int] = (),
    pads: Sequence[int] = (),
    strides: Sequence[int] = (),
) -> list[_Axis]:
    rank = x.ndim - 2
    ones, pads = [1] * rank, pads or [0] * 2 * rank
    rows = x.shape[2:], kernel_shape, strides or ones, dilations or ones, pads[:rank], pads[rank:]
    if any(len(row) != rank for row in rows) or min([*rows[1], *rows[2], *rows[3]]) < 1:
        raise refusal(f"this node's windows do not fit an input of shape {x.shape}")
    same = {"NOTSET": None, "VALID": None, "SAME_UPPER": math.floor, "SAME_LOWER": math.ceil}
    half = choice("auto_pad", auto_pad or "NOTSET", same)
    ceil_mode = ceil_mode and auto_pad in ("", "NOTSET")
    axes = []
    for extent, taps, stride, dilation, before, after in zip(*rows, strict=True):
        span = (taps - 1) * dilation + 1
        if half:
            total = max((math.ceil(extent / stride) - 1) * stride + span - extent, 0)
            before, after = half(total / 2), total - half(total / 2)
        steps = (before + extent + after - span) / stride
        count = (math.ceil if ceil_mode else math.floor)(steps) + 1
        if ceil_mode and (count - 1) * stride >= before + extent:
            count -= 1  # No window starts in the padding at the end.
        axes.append(_Axis(extent, taps, stride, dilation, before, after, count))
    return axes


def _windows(x: Tensor, axes: list[_Axis]) -> Tensor:
    """[batch, channel, *windows, *taps], with zeros in the padding."""
    margins = [(a.before, max(a.after, int(a.places.max()) + 1 - a.extent)) for a in axes]
    if np.any(margins):
        x = np.pad(x, [(0, 0), (0, 0), *margins])
    every: Any = sliding_window_view
    starts = (slice(0, a.windows * a.stride, a.stride) for a in axes)
    taps = (slice(None, None, a.dilation) for a in axes)
    return every(x, [a.span for a in axes], range(2, x.ndim))[:, :, *starts, *taps]


def _conv(
    x: Tensor,
    weights: Tensor,
    bias: Tensor = None,
    group: int = 1,
    kernel_shape: Any = None,
    **sliding: Any,
) -> Tensor:
    """The compiler fuses the padding, the windows and the product into one level."""
    if x.shape[1] != weights.shape[1] * group:
        raise refusal(f"weights of shape {weights.shape} do not fit an input of shape {x.shape}")
    patches = _windows(x, _axes(x, weights.shape[2:], **sliding))
    space, taps = "xyzw"[: x.ndim - 2], "pqrs"[: x.ndim - 2]
    if group == 1:
        y = np.einsum(f"bc{space}{taps},kc{taps}->bk{space}", patches, weights, optimize=True)
    else:
        patches = patches.reshape(x.shape[0], group, -1, *patches.shape[2:])
        weights = weights.reshape(group, -1, *weights.shape[1:])
        y = np.einsum(f"bgc{space}{taps},gkc{taps}->bgk{space}", patches, weights, optimize=True)
        y = y.reshape(x.shape[0], -1, *y.shape[3:])
    return y if bias is None else y + by_channel(bias, y)


def _conv_transpose(
    x: Tensor,
    weights: Tensor,
    bias: Tensor = None,
    auto_pad: str = "NOTSET",
    dilations: Any = 1,
    group: int = 1,
    kernel_shape: Any = None,
    output_padding: Any = 0,
    output_shape: Any = None,
    pads: Any = 0,
    strides: Any = 1,
) -> Tensor:
    """A convolution by the mirrored kernel, of `x` with zeros between its elements."""
    rank = x.ndim - 2
    extents, strides = np.array(x.shape[2:]), np.broadcast_to(strides, rank)
    reach = (np.array(weights.shape[2:]) - 1) * dilations
    full = strides * (extents - 1) + reach + 1 + output_padding
    before, after = np.broadcast_to(pads, 2 * rank).reshape(2, rank)
    if output_shape or auto_pad.startswith("SAME"):
        total = full - (output_shape[-rank:] if output_shape else extents * strides)
        before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
        after = total - before
    # Each place reads an element of `x`, or the zero that now follows the last.
    x = np.pad(x, [(0, 0), (0, 0), *[(0, 1)] * rank])
    for axis in range(rank):
        places = np.arange(before[axis] - reach[axis], full[axis] - after[axis])
        source, between = np.divmod(places, strides[axis])
        inside = (between == 0) & (source >= 0) & (source < extents[axis])
        x = np.take(x, np.where(inside, source, -1), axis + 2)
    by_group = weights.reshape(group, -1, *weights.shape[1:]).swapaxes(1, 2)
    mirrored = np.flip(by_group.reshape(-1, *by_group.shape[2:]), _space(x))
    return _conv(x, mirrored, bias, group, dilations=np.broadcast_to(dilations, rank).tolist())


def _counts(axes: list[_Axis], with_padding: bool) -> Tensor:
    """The elements in each window."""
    counts = []
    for a in axes:
        low, high = (-a.before, a.extent + a.after) if with_padding else (0, a.extent)
        # Under `ceil_mode` the last window may pass the padding. PyTorch does not count what lies
        # there. It has no dilated windows, and of those ONNX's own tests count every tap.
        high += a.span if with_padding and a.dilation > 1 else 0
        counts.append(((low <= a.places) & (a.places < high)).sum(axis=1))
    return functools.reduce(np.multiply.outer, counts)


def _average_pool(x: Tensor, count_include_pad: int = 0, **sliding: Any) -> Tensor:
    axes = _axes(x, **sliding)
    sums = _windows(x, axes).sum(axis=tuple(range(-len(axes), 0)))
    return sums / _counts(axes, bool(count_include_pad))


def _unpadded_windows(x: Tensor, axes: list[_Axis]) -> Tensor:
    """[batch, channel, *windows, *taps]. A tap in the padding reads another of its window."""
    for number, a in reversed(list(enumerate(axes, 2))):
        inside = (a.places >= 0) & (a.places < a.extent)
        if not inside.any(axis=1).all():
            raise refusal("a window here holds nothing but padding")
        first = np.take_along_axis(a.places, inside.argmax(axis=1)[:, None], 1)
        x = np.take(x, np.where(inside, a.places, first), number)
    return np.moveaxis(x, range(3, x.ndim, 2), range(-len(axes), 0))


def _max_pool(x: Tensor, storage_order: int = 0, **sliding: Any) -> Tensor:
    axes = _axes(x, **sliding)
    windows, taps = _unpadded_windows(x, axes), tuple(range(-len(axes), 0))

    def places() -> Tensor:
        if None in x.shape:
            x.extent(0)
        numbers = np.arange(x.size).reshape(*x.shape[:2], -1)
        numbers = numbers.reshape(x.shape, order="F" if storage_order else "C")
        flat = *windows.shape[: x.ndim], -1
        chosen = one_hot_maximum(windows.reshape(flat), -1)
        return (chosen * _unpadded_windows(numbers, axes).reshape(flat)).sum(axis=-1)

    return lambda: windows.max(axis=taps), places


def _space(x: Tensor) -> tuple[int, ...]:
    return tuple(range(2, x.ndim))


def _gemm(
    a: Tensor,
    b: Tensor,
    c: Tensor = None,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Tensor:
    a, b = a.mT if transA and a.ndim > 1 else a, b.T if transB else b
    y = a @ (b if alpha == 1 else alpha * b)
    return y if c is None or not beta else y + (c if beta == 1 else beta * c)


def normalization_as_affine(*statistics: Tensor) -> tuple[Tensor, Tensor]:
    """The factor and the shift of a BatchNormalization, from its inputs and its epsilon."""
    scale, bias, mean, variance, epsilon = statistics
    factor = scale / np.sqrt(variance + (_EPSILON if epsilon is None else epsilon))
    return factor, bias - mean * factor


def _batch_normalization(
    x: Tensor,
    *statistics: Tensor,
    epsilon: float = _EPSILON,
    momentum: float = 0.9,
    spatial: int = 1,
    training_mode: int = 0,
    outputs: int,
) -> Tensor:
    scale, bias, *running = statistics
    used = running
    if training_mode or outputs > 1:
        if None in x.shape:
            raise refusal("this takes the statistics of its batch; export the model for inference")
        used = [x.mean(axis=(0, *_space(x))), x.var(axis=(0, *_space(x)))]
    factor, shift = normalization_as_affine(scale, bias, *used, epsilon)
    updated = (old + (new - old) * (1 - momentum) for old, new in zip(running, used, strict=True))
    return x * by_channel(factor, x) + by_channel(shift, x), *updated


def _standardized(x: Tensor, axis: int, epsilon: float) -> Tensor:
    """Over the axes from `axis` on."""
    return rs.layer_norm(x, tuple(range(axis, x.ndim)), epsilon)


def _layer_normalization(
    x: Tensor,
    scale: Tensor,
    bias: Tensor = None,
    axis: int = -1,
    epsilon: float = _EPSILON,
    stash_type: int = 1,
) -> Tensor:
    axes = tuple(range(axes_of(x, axis)[0], x.ndim))
    y = _standardized(x, axes[0], epsilon) * scale
    return (
        y if bias is None else y + bias,
        lambda: x.mean(axis=axes, keepdims=True),
        lambda: (x.var(axis=axes, keepdims=True) + epsilon) ** -0.5,
    )


def _group_normalization(
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    num_groups: int,
    epsilon: float = _EPSILON,
    stash_type: int = 1,
) -> Tensor:
    y = _standardized(x.reshape(x.shape[0], num_groups, -1), 2, epsilon).reshape(x.shape)
    # Before opset 21 each group had one scale and one bias.
    scale, bias = (np.repeat(own, x.shape[1] // len(own)) for own in (scale, bias))
    return y * by_channel(scale, x) + by_channel(bias, x)


def _instance_normalization(
    x: Tensor, scale: Tensor, bias: Tensor, epsilon: float = _EPSILON
) -> Tensor:
    return _standardized(x, 2, epsilon) * by_channel(scale, x) + by_channel(bias, x)


def _rms_normalization(
    x: Tensor, scale: Tensor, axis: int = -1, epsilon: float = _EPSILON, stash_type: int = 1
) -> Tensor:
    axes = tuple(range(axes_of(x, axis)[0], x.ndim))
    return x / np.sqrt((x * x).mean(axis=axes, keepdims=True) + epsilon) * scale


def _local_response_normalization(
    x: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0
) -> Tensor:
    offsets = np.arange(x.shape[1]) - np.arange(x.shape[1])[:, None]
    near = (-((size - 1) // 2) <= offsets) & (offsets <= size // 2)
    return x * (bias + np.einsum("kc,bc...->bk...", near * alpha / size, x * x)) ** -beta


OPERATORS: dict[str, Operator] = {
    "AveragePool": _average_pool,
    "BatchNormalization": _batch_normalization,
    "Conv": _conv,
    "ConvTranspose": _conv_transpose,
    "Einsum": lambda *operands, equation: np.einsum(equation, *operands),
    "Gemm": _gemm,
    "GlobalAveragePool": lambda x: x.mean(axis=_space(x), keepdims=True),
    "GlobalMaxPool": lambda x: x.max(axis=_space(x), keepdims=True),
    "GroupNormalization": _group_normalization,
    "InstanceNormalization": _instance_normalization,
    "LayerNormalization": _layer_normalization,
    "LRN": _local_response_normalization,
    "MatMul": lambda a, b: a @ b,
    "MaxPool": _max_pool,
    "RMSNormalization": _rms_normalization,
}
