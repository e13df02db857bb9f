"""Instructions on words and on runs of bytes, for the kernels that read and write numbers.

They are LLVM's own, so they suit any processor that stores a word's lowest byte first.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from mocapstudio.maths.compiled import intrinsic

_BYTE, _WORD = ir.IntType(8), ir.IntType(64)
_ZERO_IS_COUNTED = ir.IntType(1)(0)  # as 64 zeros


@intrinsic
def trailing_zeros(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, words: builder.cttz(*words, _ZERO_IS_COUNTED)


@intrinsic
def leading_zeros(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctlz(*words, _ZERO_IS_COUNTED)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, at: Any, to: Any) -> Any:
    """To a word or a run of bytes at any place in an array of bytes."""
    array = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for end in (at, builder.add(at, _WORD(context.get_abi_sizeof(to) - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.bitcast(builder.gep(array.data, [at]), to.as_pointer())


@intrinsic
def store_word(typing: Any, text: Any, at: Any, word: Any) -> Any:
    """Eight bytes, the lowest first. LLVM does not merge a loop of single ones."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, start, value = arguments
        builder.store(value, _pointer(context, builder, text, array, start, _WORD), align=1)

    return types.void(text, types.int64, types.uint64), build


@intrinsic
def places_of(typing: Any, text: Any, at: Any, byte: Any) -> Any:
    """A bit for each of the 64 bytes from `at`, set where it is `byte`, which is a constant."""
    if not isinstance(byte, types.IntegerLiteral):
        return None

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, start, _ = arguments
        run = builder.load(_pointer(context, builder, text, array, start, ir.VectorType(_BYTE, 64)), align=1)
        return builder.bitcast(builder.icmp_unsigned("==", run, run.type(byte.literal_value)), _WORD)

    return types.uint64(text, types.int64, byte), build


@intrinsic
def digits_before(typing: Any, text: Any, end: Any, count: Any, unbroken: Any) -> Any:
    """The number that `count` digits spell, up to 16, or -1 if any is not a digit. It reads 17 bytes.

    One byte, such as a point, is passed over before the last `unbroken` of them, from 0 to 16.
    """
    sixteen = ir.VectorType(_BYTE, 16)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, stop, *counts = arguments
        halves = context.insert_const_bytes(builder.module, bytes([0] * 16 + [255] * 16), "halves")
        kept, late = (  # the last so many bytes
            builder.load(builder.bitcast(builder.gep(halves, [n]), sixteen.as_pointer()), align=1)
            for n in counts
        )
        near, far = (
            builder.load(_pointer(context, builder, text, array, builder.sub(stop, back), sixteen), align=1)
            for back in (_WORD(16), _WORD(17))
        )
        joined = builder.select(builder.icmp_signed("<", late, sixteen(0)), near, far)
        values = builder.and_(builder.sub(joined, sixteen(ord("0"))), kept)
        others = builder.bitcast(builder.icmp_unsigned(">", values, sixteen(9)), ir.IntType(16))
        for width in (8, 16, 32):  # neighbours are joined into 2 digits, then 4, then 8
            pairs = ir.VectorType(ir.IntType(2 * width), 64 // width)
            values = builder.mul(builder.bitcast(values, pairs), pairs(10 ** (width // 8) << width | 1))
            values = builder.lshr(values, pairs(width))
        high, low = (builder.extract_element(values, _WORD(half)) for half in (0, 1))
        number = builder.add(builder.mul(high, _WORD(10**8)), low)
        return builder.select(builder.icmp_unsigned("==", others, others.type(0)), number, _WORD(-1))

    return types.int64(text, types.int64, types.int64, types.int64), build
