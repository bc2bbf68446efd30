"""What every public call does with its arguments: it checks their names, and finds its language."""

from collections.abc import Callable, Collection, Mapping
from functools import wraps
from types import FunctionType
from typing import Any, ParamSpec, TypeVar

from slopewise.errors import OptionError, SlopewiseError, check_choice
from slopewise.language.catalogue import languages

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")
Class = TypeVar("Class", bound=type)

STATSMODELS_KEYWORDS = {"cov_type": "vcov", "groups": "cluster", "maxlags": "lags"}

_language = "en"


def public(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """A wrong keyword becomes an OptionError, and errors are worded in the call's language."""

    @wraps(function)
    def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
        try:
            return function(*arguments, **keywords)
        except (TypeError, SlopewiseError) as error:
            given, mistake = _matched(function, arguments, keywords)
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
def set_language(lang: str) -> None:
    """Choose the language of results, notes and errors, for every call that is given no `lang=`.

    Args:
        lang: "en", which is the default, or "ko".

    Example:
        >>> sw.set_language("en")
    """
    global _language
    check_choice("lang", lang, languages())
    _language = lang


def chosen_language(lang: str | None = None) -> str:
    """The language that a call was given, or else the one that is set."""
    if lang is None:
        return _language
    check_choice("lang", lang, languages())
    return lang


def unknown_keyword(name: str, known: Collection[str]) -> OptionError:
    from difflib import get_close_matches

    nearest = get_close_matches(STATSMODELS_KEYWORDS.get(name, name), set(known) - {name}, 1)
    if nearest:
        return OptionError("arguments.misspelt_keyword", name=name, meant=nearest[0])
    return OptionError("arguments.unknown_keyword", name=name, known=list(known))


def _matched(
    function: Callable[..., Any], arguments: tuple[Any, ...], keywords: Mapping[str, Any]
) -> tuple[Mapping[str, Any], OptionError | None]:
    """A call's arguments by name, and what is wrong with them if they do not fit the function."""
    from inspect import signature

    parameters = signature(function).parameters
    given = dict(zip(parameters, arguments)) | dict(keywords)
    try:
        signature(function).bind(*arguments, **keywords)
    except TypeError:
        known = [name for name in parameters if name != "self"]
        takes_others = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
        unknown = [] if takes_others else [name for name in keywords if name not in known]
        if unknown and known:
            return given, unknown_keyword(unknown[0], known)
        call = f"{function.__name__}({', '.join(known)})"
        return given, OptionError("arguments.wrong_call", call=call)
    return given, None
