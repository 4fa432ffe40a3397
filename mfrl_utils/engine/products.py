"""Products of small float32 matrices.

At 64 × 64, OpenBLAS is fast only where it picks its AVX-512 kernels for small matrices. Keeping a
tile of the result in registers is as quick whichever it picks. Numba's loops give no control over
registers, so the tile is written in LLVM's portable vector instructions.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from mfrl_utils.engine.jit import jitable_with

# A tile takes eight vector registers, which is enough to hide a multiply-add's latency.
ROWS = 4
COLUMNS = 32 if binding.get_host_cpu_features().get("avx512f") else 16
LARGE = 65_536
"""Products with more numbers than this in the right factor are left to BLAS."""

_kernel = jitable_with(_nrt=True, fastmath={"contract", "reassoc", "nsz"})
"""`np.dot` needs reference counting left on, and sums may be taken in any order."""


@_kernel
def multiply(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """Set `out` to `left @ right`. `right` and `out` must be C-contiguous. Compiled code only."""
    if right.shape[1] % COLUMNS or right.size > LARGE:
        np.dot(left, right, out)
        return
    for column in range(0, right.shape[1], COLUMNS):
        for row in range(0, len(left), ROWS):
            _tile(left, right, out, row, column)


@_kernel
def multiply_transposed(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """Set `out` to `left @ right.T`. All three must be C-contiguous. Compiled code only."""
    width, depth = right.shape
    if depth < COLUMNS or right.size > LARGE:
        np.dot(left, right.T, out)
        return
    # Tiles need a strip of `right` transposed, which pays only if many rows then use it.
    tiled = width - width % COLUMNS if len(left) > 2 * ROWS else 0
    if tiled:
        room = np.empty(depth * COLUMNS + 16, np.float32)
        start = -np.int64(room.ctypes.data) % 64 // 4  # The first cache line.
        strip = room[start : start + depth * COLUMNS].reshape((depth, COLUMNS))
        for column in range(0, tiled, COLUMNS):
            block = right[column:]
            for k in range(depth):
                for j in range(COLUMNS):
                    strip[k, j] = block[j, k]
            for row in range(0, len(left), ROWS):
                _tile(left, strip, out[:, column:], row, 0)
    _dots(left, right[tiled:], out[:, tiled:])


@jitable_with(_nrt=False, fastmath={"contract", "reassoc", "nsz"})
def _dots(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """Set `out` to `left @ right.T` by dot products, two rows and two columns at a time."""
    for top in range(0, len(left), 2):
        bottom = min(top + 1, len(left) - 1)
        upper, lower = left[top], left[bottom]
        for first in range(0, len(right), 2):
            second = min(first + 1, len(right) - 1)
            one, other = right[first], right[second]
            a = b = c = d = np.float32(0)
            for k in range(len(one)):
                a, b = a + upper[k] * one[k], b + upper[k] * other[k]
                c, d = c + lower[k] * one[k], d + lower[k] * other[k]
            out[top, first], out[top, second], out[bottom, first], out[bottom, second] = a, b, c, d


@intrinsic
def _tile(_: Any, left: Any, right: Any, out: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), COLUMNS)
        arrays = [
            context.make_array(t)(context, builder, a)
            for t, a in zip(signature.args, arguments[:3])
        ]
        top, start = arguments[3:]

        def address(which: int, i: Any, j: Any, kind: Any = vector) -> Any:
            at = cgutils.get_item_pointer(
                context, builder, signature.args[which], arrays[which], [i, j]
            )
            return builder.bitcast(at, kind.as_pointer())

        height, depth = cgutils.unpack_tuple(builder, arrays[0].shape)
        # A tile that overhangs the last row computes that row again.
        last = builder.sub(height, top.type(1))
        rows = [builder.add(top, top.type(r)) for r in range(ROWS)]
        rows = [builder.select(builder.icmp_signed("<", r, last), r, last) for r in rows]
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        first_lane = ir.VectorType(ir.IntType(32), COLUMNS)(None)
        with cgutils.for_range(builder, depth) as loop:
            strip = builder.load(address(1, loop.index, start), align=4)
            for i, total in zip(rows, sums):
                scalar = builder.load(address(0, i, loop.index, ir.FloatType()))
                lanes = builder.insert_element(vector(None), scalar, ir.IntType(32)(0))
                spread = builder.shuffle_vector(lanes, lanes, first_lane)
                term = builder.fmul(spread, strip, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for i, total in zip(rows, sums):
            builder.store(builder.load(total), address(2, i, start), align=4)

    return types.void(left, right, out, types.intp, types.intp), generate
