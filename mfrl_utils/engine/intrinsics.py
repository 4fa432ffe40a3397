"""Compiled forms of the few helpers that Numba cannot make quick from their Python.

`python -m benchmarks kernels` measures what they buy.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from mfrl_utils.engine import generator, rows
from mfrl_utils.engine.callees import CALLEE
from mfrl_utils.engine.generator import scale_word
from mfrl_utils.engine.jit import ALLOCATION_FREE, allocation_free, signed

SHORT = 8
"""A row of up to this many numbers is handled as one vector."""
_SET_BITS = np.array(
    [sorted(range(SHORT), key=lambda bit: -(mask >> bit & 1)) for mask in range(2**SHORT)], np.uint8
)
"""For each mask, the places of its bits that are set, before those of the others."""


def _implements(function: Any) -> Any:
    return overload(function, jit_options=CALLEE | ALLOCATION_FREE, strict=False)


@_implements(rows.scalars)
def _scalars(row: Any) -> Any:
    return lambda row: row


@_implements(generator.random_word)
def _random_word(rng: Any) -> Any:
    return lambda rng: signed(rng.bits() >> np.uint64(32))


@_implements(generator.folded_product)
def _folded_product(one: Any, other: Any) -> Any:
    return lambda one, other: _fold(one, other)


@_implements(rows.greatest)
def _greatest(row: Any) -> Any:
    if not _fits_vectors(row):
        return _greatest_by_loop
    return lambda row: _maxima(row)[0] if len(row) <= SHORT else _greatest_by_loop(row)


@_implements(rows.total)
def _total(row: Any) -> Any:
    def add_up(row: Any) -> float:
        result = np.float64(row[0])
        if len(row) > SHORT:
            for place in range(1, len(row)):
                result += row[place]
            return result
        # A loop of fixed length is unrolled. Any other is vectorised, which short rows pay for.
        for place in range(1, SHORT):
            if place < len(row):
                result += row[place]
        return result

    return add_up


@_implements(rows.place_of_greatest)
def _place_of_greatest(row: Any, word: Any) -> Any:
    def by_mask(row: Any, word: int) -> int:
        if len(row) > SHORT:
            return _place_by_loop(row, word)
        _, mask, ties = _maxima(row)
        return signed(_SET_BITS[mask, np.uint64(scale_word(ties, word))])

    return by_mask if _fits_vectors(row) else _place_by_loop


def _fits_vectors(row: Any) -> bool:
    return row.dtype == types.float64 and row.layout == "C"


@allocation_free
def _greatest_by_loop(row: np.ndarray) -> float:
    best = row[0]
    for place in range(1, len(row)):
        best = row[place] if row[place] > best else best
    return best


@allocation_free
def _place_by_loop(row: np.ndarray, word: int) -> int:
    best, ties = _greatest_by_loop(row), 0
    for place in range(len(row)):
        ties += row[place] == best
    skip = scale_word(ties, word)
    for place in range(len(row)):
        skip -= row[place] == best
        if skip < 0:
            return place
    return 0  # The row holds NaN.


@intrinsic
def _fold(_: Any, one: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, words: Any) -> Any:
        wide, narrow = ir.IntType(128), ir.IntType(64)
        product = builder.mul(*(builder.zext(word, wide) for word in words))
        return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), narrow)

    return types.uint64(types.uint64, types.uint64), generate


@intrinsic
def _maxima(_: Any, row: Any) -> Any:
    """Return a short row's maximum, a mask of the places that hold it, and their number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(row)(context, builder, arguments[0])
        result = cgutils.alloca_once(builder, context.get_value_type(signature.return_type))
        done = builder.append_basic_block()
        switch = builder.switch(builder.extract_value(array.shape, 0), done)
        for length in range(1, SHORT + 1):
            switch.add_case(length, case := builder.append_basic_block())
            builder.position_at_end(case)
            found = _vector_maxima(builder, array.data, length)
            builder.store(context.make_tuple(builder, signature.return_type, found), result)
            builder.branch(done)
        builder.position_at_end(done)
        return builder.load(result)

    return types.Tuple((types.float64, types.uint64, types.int64))(row), generate


def _vector_maxima(builder: Any, data: Any, length: int) -> tuple[Any, Any, Any]:
    vector, lane = ir.VectorType(ir.DoubleType(), length), ir.IntType(32)
    best = numbers = builder.load(builder.bitcast(data, vector.as_pointer()), align=8)
    # Each round doubles the number of places whose maximum every place holds.
    for round_ in range((length - 1).bit_length()):
        order = ir.VectorType(lane, length)([(k + 2**round_) % length for k in range(length)])
        turned = builder.shuffle_vector(best, best, order)
        best = builder.select(builder.fcmp_ordered(">", best, turned), best, turned)
    mask = builder.bitcast(builder.fcmp_ordered("==", numbers, best), ir.IntType(length))
    mask = builder.zext(mask, ir.IntType(64))
    return builder.extract_element(best, lane(0)), mask, builder.ctpop(mask)
