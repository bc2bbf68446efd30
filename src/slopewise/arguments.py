"""What every public call does with its arguments: it checks their names, and finds its language."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, cached_property, wraps
from inspect import signature
from types import FunctionType
from typing import Any, ParamSpec, TypeVar, cast, dataclass_transform, get_args

from slopewise.errors import OptionError, SlopewiseError, check_choice
from slopewise.language.catalogue import languages
from slopewise.typing import Lang

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")
Class = TypeVar("Class", bound=type)

STATSMODELS_KEYWORDS = {"cov_type": "vcov", "groups": "cluster", "maxlags": "lags"}

_language: Lang = "en"
_asked: ContextVar[Lang | None] = ContextVar("lang", default=None)  # by the call under way


def public(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """A wrong keyword becomes an OptionError, and the whole call is in one language.

    That is its `lang` argument, or else the `lang` of the object whose method it is.
    """
    positional = function.__code__.co_varnames[: function.__code__.co_argcount]

    @wraps(function)
    def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
        given = dict(zip(positional, arguments)) | keywords
        lang = given.get("lang")
        lang = getattr(given.get("self"), "lang", None) if lang is None else lang
        outer = _asked.set(asked_language() if lang is None else chosen_language(cast(str, lang)))
        try:
            try:
                _check_keywords(function, keywords)
                return function(*arguments, **keywords)
            except TypeError:
                if mistake := _misfit(function, arguments, keywords):
                    raise mistake from None
                raise
        except SlopewiseError as error:
            error.lang = chosen_language()
            raise
        finally:
            _asked.reset(outer)

    return call


def public_methods(cls: Class) -> Class:
    """Apply `public` to each of a class's own methods and properties that users call."""
    for name, member in list(vars(cls).items()):
        if name.startswith("_") and name != "__getitem__":
            continue
        if isinstance(member, FunctionType):
            setattr(cls, name, public(member))
        elif isinstance(member, property) and member.fget:
            setattr(cls, name, member.getter(public(member.fget)))
        elif isinstance(member, cached_property):
            member.func = public(member.func)
    return cls


@dataclass_transform(frozen_default=True)
class Public:
    """What users hold. Each subclass is a frozen dataclass, and its methods are public calls."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        public_methods(dataclass(frozen=True, repr=False, eq=False)(cls))


@public
def set_language(lang: Lang) -> None:
    """Choose the language of results, notes and errors, for every call that is given no `lang=`.

    Args:
        lang: "en", which is the default, or "ko".

    Example:
        >>> sw.set_language("en")
    """
    global _language
    _language = SlopewiseError.lang = chosen_language(lang)


def asked_language() -> Lang | None:
    """The `lang=` of the public call under way, which the fits that it makes will keep."""
    return _asked.get()


def chosen_language(lang: str | None = None) -> Lang:
    """The language that a call was given, or else the one that is set."""
    if lang is None:
        return asked_language() or _language
    check_choice("lang", lang, languages())
    return cast(Lang, lang)


def unknown_keyword(name: str, known: Collection[str]) -> OptionError:
    from difflib import get_close_matches

    nearest = get_close_matches(STATSMODELS_KEYWORDS.get(name, name), set(known) - {name}, 1)
    if nearest:
        return OptionError("arguments.misspelt_keyword", name=name, meant=nearest[0])
    return OptionError("arguments.unknown_keyword", name=name, known=list(known))


def _check_keywords(function: Callable[..., Any], keywords: Collection[str]) -> None:
    for name in keywords:
        if name not in (known := _keywords_of(function)):
            raise unknown_keyword(name, known) if known else _wrong_call(function)


@cache
def _keywords_of(function: Callable[..., Any]) -> tuple[str, ...]:
    """Its named parameters, and the keys of the TypedDict in its `**options: Unpack[...]`."""
    names: list[str] = []
    for name, parameter in signature(function).parameters.items():
        if parameter.kind == parameter.VAR_KEYWORD:
            hint = parameter.annotation
            hint = eval(hint, function.__globals__) if isinstance(hint, str) else hint
            names += get_args(hint)[0].__annotations__
        elif parameter.kind != parameter.VAR_POSITIONAL and name != "self":
            names.append(name)
    return tuple(names)


def _misfit(
    function: Callable[..., Any], arguments: tuple[Any, ...], keywords: Mapping[str, Any]
) -> OptionError | None:
    """The error for arguments that are too many, too few or given twice, if these are."""
    try:
        signature(function).bind(*arguments, **keywords)
    except TypeError:
        return _wrong_call(function)
    return None


def _wrong_call(function: Callable[..., Any]) -> OptionError:
    names = [name for name in signature(function).parameters if name != "self"]
    return OptionError("arguments.wrong_call", call=f"{function.__name__}({', '.join(names)})")


def names_in(given: object, refusal: OptionError) -> list[str]:
    """An option that takes one name or a list of them, as a list. None gives an empty one."""
    names = [] if given is None else [given] if isinstance(given, str) else given
    if not isinstance(names, Sequence) or not all(isinstance(name, str) for name in names):
        raise refusal
    return list(names)
