"""Holding a public function's arguments to its annotations.

A value that has one meaning is turned into what the annotation asks for, such as `8.0` or `numpy.int64(8)`
into `8`. Any other is refused by its argument's name. An annotation of a kind not known here admits anything.
"""

import contextlib
import functools
import inspect
import numbers
import os
import reprlib
import types
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Annotated, Any, Literal, TypeVar, Union, cast, get_args, get_origin

from mocapstudio.problems import UsageError, near_match, one_of, printable, quoted

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)
StandIn = Callable[[Any, Any], Any]  # from a value and an annotation, to what is meant or else None

MAX_ITEMS = 1_000_000  # in a list of any kind
_LISTS = (Iterable, Collection, Sequence, list, tuple, set, frozenset)
_NOUNS: dict[Any, tuple[str, str]] = {
    bool: ("True or False", "True or False"),
    int: ("a whole number", "whole numbers"),
    float: ("a number", "numbers"),
    str: ("text", "texts"),
    os.PathLike: ("a path", "paths"),
    Callable: ("a function", "functions"),
}
_UNSAID = ("NoneType", "Document", "Opened")  # the window's own, which a script never has


class ArgumentError(UsageError, TypeError):
    """Of the wrong kind, missing or unknown."""


class _Misfit(Exception):
    pass


def checking(function: Function, stand_in: StandIn = lambda value, wanted: None) -> Function:
    """`function`, with its arguments checked. None asks for an argument's default."""
    signature = inspect.signature(function)
    parameters = signature.parameters

    @functools.wraps(function)
    def checked(*arguments: Any, **options: Any) -> Any:
        try:
            given = signature.bind(*arguments, **options)
        except TypeError as error:
            cause = str(error)
            if "unexpected keyword" in cause and (unknown := [n for n in options if n not in parameters]):
                cause = f"there is no argument {quoted(unknown[0])}{near_match(unknown[0], parameters)}"
            raise ArgumentError(f"{function.__name__}(): {cause}") from None
        for name, value in given.arguments.items():
            if parameters[name].kind not in (inspect.Parameter.VAR_KEYWORD, inspect.Parameter.VAR_POSITIONAL):
                given.arguments[name] = _argument(parameters[name], value, stand_in)
        return function(*given.args, **given.kwargs)

    return cast(Function, checked)


def checking_methods(cls: Class) -> Class:
    for name, member in list(vars(cls).items()):
        if isinstance(member, classmethod):
            setattr(cls, name, classmethod(checking(member.__func__)))
        elif inspect.isfunction(member) and not name.startswith("_"):
            setattr(cls, name, checking(member))
    return cls


def _argument(parameter: inspect.Parameter, value: Any, stand_in: StandIn) -> Any:
    name, wanted = parameter.name, parameter.annotation
    if value is None and parameter.default is not parameter.empty:
        return parameter.default
    if isinstance(value, Iterator | range):  # a folder's `glob` can be gone through only once
        value = list(islice(value, MAX_ITEMS + 1))
    if isinstance(value, list | tuple) and len(value) > MAX_ITEMS:
        raise UsageError(f"{name} has more than the limit of {MAX_ITEMS:,} items")
    try:
        return _fitted(value, wanted, stand_in)
    except _Misfit as misfit:
        part = misfit.args[0]
        found = _shown(value) + ("" if part is value else f" with {_shown(part)} in it")
        raise ArgumentError(f"{name} must be {one_of(_words(wanted))}, not {found}") from None


def _choices(wanted: Any) -> list[Any]:
    if get_origin(wanted) is Annotated:
        return _choices(get_args(wanted)[0])
    if get_origin(wanted) in (Union, types.UnionType):
        return [choice for each in get_args(wanted) for choice in _choices(each)]
    return [wanted]


def _fitted(value: Any, wanted: Any, stand_in: StandIn) -> Any:
    choices, wrong = _choices(wanted), value
    plain = value.item() if getattr(value, "shape", None) == () else value  # NumPy's or PyTorch's scalar
    if type(plain) in choices and type(plain) is not str and not _is_vast(plain):
        return plain
    for fit in (_as_it_is, _converted):
        for choice in choices:
            try:
                return fit(plain, choice, stand_in)
            except _Misfit as misfit:
                wrong = wrong if misfit.args[0] is plain else misfit.args[0]
    raise _Misfit(wrong)


def _as_it_is(value: Any, wanted: Any, stand_in: StandIn) -> Any:
    kind, parts = get_origin(wanted) or wanted, get_args(wanted)
    if kind is Literal:  # the function has better words for a wrong one of the right type
        fits = type(value) in map(type, parts)
    elif kind is Mapping or kind is dict:
        if fits := isinstance(value, Mapping):
            return {key: _fitted(each, parts[1] if parts else Any, stand_in) for key, each in value.items()}
    elif kind in _LISTS:
        return _list(value, kind, parts or (Any,), stand_in)
    elif kind is int or kind is float:
        is_number = isinstance(value, int | kind) and not isinstance(value, bool)
        fits = is_number and not _is_vast(value)
    elif kind is str or kind is os.PathLike:
        fits = isinstance(value, kind) and "\0" not in os.fsdecode(value)
    else:
        is_known = isinstance(kind, type) and kind not in (Any, inspect.Parameter.empty)
        fits = not is_known or getattr(kind, "_is_protocol", False) or isinstance(value, kind)
    if not fits:
        raise _Misfit(value)
    return value


def _is_vast(value: object) -> bool:
    return isinstance(value, int) and value.bit_length() > 128


def _list(value: Any, kind: Any, parts: tuple[Any, ...], stand_in: StandIn) -> Any:
    if not isinstance(value, Iterable) or isinstance(value, str | bytes | Mapping | type):
        raise _Misfit(value)
    items, is_fixed = list(value), kind is tuple and ... not in parts and parts != (Any,)
    if is_fixed and len(items) != len(parts):
        raise _Misfit(value)
    items = [_fitted(each, parts[i if is_fixed else 0], stand_in) for i, each in enumerate(items)]
    return kind(items) if kind in (tuple, set, frozenset) else items


def _converted(value: Any, wanted: Any, stand_in: StandIn) -> Any:
    kind = get_origin(wanted) or wanted
    is_number = isinstance(value, numbers.Number) and not isinstance(value, bool) and not _is_vast(value)
    if kind is bool and isinstance(value, int) and value in (0, 1):
        return bool(value)
    if kind in (int, float) and (is_number or isinstance(value, str)):
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            return _as_it_is(
                int(n) if (n := float(value)).is_integer() and kind is int else n, kind, stand_in
            )
    if (kind is os.PathLike and isinstance(value, bytes)) or (kind is str and isinstance(value, os.PathLike)):
        return _as_it_is(os.fsdecode(value), str, stand_in)
    if kind in _LISTS and get_args(wanted)[:1] == (str,) and isinstance(value, Iterable):  # numbers as names
        return [str(each) for each in _list(value, list, (str | int,), stand_in)]
    if (meant := stand_in(value, wanted)) is None:
        raise _Misfit(value)
    return meant


def _words(wanted: Any, plural: bool = False) -> list[str]:
    choices, words = _choices(wanted), list[str]()
    kinds = [get_origin(choice) or choice for choice in choices]
    for choice, kind in zip(choices, kinds, strict=True):
        parts, name = get_args(choice), getattr(kind, "__name__", "")
        if kind is Literal:
            words += map(repr, parts)
        elif kind in _LISTS or kind in (Mapping, dict):
            many = " or ".join(_words(parts[kind not in _LISTS], plural=True)) if parts else "values"
            count = f"{len(parts)} " * (kind is tuple and len(parts) > 1 and ... not in parts)
            noun = "list" if kind in _LISTS else "dict"
            words.append(f"{noun}s of {count}{many}" if plural else f"a {noun} of {count}{many}")
        elif kind in _NOUNS:
            words += [] if kind is str and os.PathLike in kinds else [_NOUNS[kind][plural]]
        elif name not in _UNSAID:
            words.append(f"{name.lower()}s" if plural else _with_article(name.lower()))
    return list(dict.fromkeys(words)) or ["None"]


def _shown(value: object) -> str:
    if value is None or (isinstance(value, str | bytes | numbers.Number) and not _is_vast(value)):
        return printable(reprlib.repr(value))
    return "a number so large" if _is_vast(value) else _with_article(type(value).__name__)


def _with_article(noun: str) -> str:
    return f"{'an' if noun[0].lower() in 'aeiou' else 'a'} {noun}"
