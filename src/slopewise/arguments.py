"""What every public call does with its arguments: it checks their names, and finds its language."""

from collections.abc import Callable, Collection, Mapping
from functools import cache, wraps
from inspect import signature
from types import FunctionType
from typing import Any, ParamSpec, TypeVar, cast, get_args

from slopewise.errors import OptionError, SlopewiseError, check_choice
from slopewise.language.catalogue import languages
from slopewise.typing import Lang

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")
Class = TypeVar("Class", bound=type)

STATSMODELS_KEYWORDS = {"cov_type": "vcov", "groups": "cluster", "maxlags": "lags"}

_language: Lang = "en"


def public(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """A wrong keyword becomes an OptionError, and errors are worded in the call's language."""

    @wraps(function)
    def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
        try:
            _check_keywords(function, keywords)
            return function(*arguments, **keywords)
        except (TypeError, SlopewiseError) as error:
            given = dict(zip(signature(function).parameters, arguments)) | keywords
            mistake = isinstance(error, TypeError) and _misfit(function, arguments, keywords)
            ours = mistake or error
            if isinstance(ours, SlopewiseError):
                lang = given.get("lang") or getattr(given.get("self"), "lang", None)
                ours.lang = str(lang) if lang in languages() else _language
            if mistake:
                raise mistake from None
            raise

    return call


def public_methods(cls: Class) -> Class:
    """Apply `public` to each of a class's own methods that users call."""
    for name, method in list(vars(cls).items()):
        if isinstance(method, FunctionType) and not name.startswith("_"):
            setattr(cls, name, public(method))
    return cls


@public
def set_language(lang: Lang) -> None:
    """Choose the language of results, notes and errors, for every call that is given no `lang=`.

    Args:
        lang: "en", which is the default, or "ko".

    Example:
        >>> sw.set_language("en")
    """
    global _language
    check_choice("lang", lang, languages())
    _language = lang


def chosen_language(lang: str | None = None) -> Lang:
    """The language that a call was given, or else the one that is set."""
    if lang is None:
        return _language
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
