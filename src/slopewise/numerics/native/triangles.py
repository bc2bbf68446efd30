"""Teaches Numba the operations of `triangles`, as loops that it turns into SIMD instructions."""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from slopewise.numerics import triangles
from slopewise.numerics.native.memory import compile_as
from slopewise.numerics.native.simd import OPTIONS

ANY_ORDER: Any = {"fastmath": {"reassoc", "contract"}, **OPTIONS}  # a sum may be split into lanes


def _dot(a: Any, b: Any) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@register_jitable(**ANY_ORDER)
def _add_multiple(target: Any, factor: float, source: Any) -> None:
    for i in range(len(source)):
        target[i] += factor * source[i]


@register_jitable(forceinline=True, **OPTIONS)
def _column(root: Any, j: int) -> Any:
    start = j * (j + 1) // 2
    return root[start : start + j + 1]


def _dot_rows(matrix: Any, rows: Any, vector: Any) -> Any:
    result = np.empty(len(rows))
    for k in range(len(rows)):
        result[k] = triangles.dot(matrix[rows[k]], vector)
    return result


def _sum_rows(matrix: Any, rows: Any, weights: Any) -> Any:
    result = np.zeros(matrix.shape[1])
    for row in rows:
        _add_multiple(result, weights[row], matrix[row])
    return result


def _solve_upper(root: Any, count: int, values: Any) -> None:
    for j in range(count - 1, -1, -1):
        column = _column(root, j)
        values[j] /= column[j]
        _add_multiple(values, -values[j], column[:j])


def _solve_lower(root: Any, count: int, values: Any) -> None:
    for j in range(count):
        column = _column(root, j)
        values[j] = (values[j] - triangles.dot(column[:j], values)) / column[j]


def _remove_column(root: Any, count: int, place: int) -> None:
    """Each later column takes the Givens rotations of those before it, and then makes its own."""
    cosines, sines = np.empty(count), np.empty(count)
    for j in range(place, count - 1):
        old, new = _column(root, j + 1), _column(root, j)
        for i in range(place):
            new[i] = old[i]
        carried = old[place]
        for i in range(place, j):
            new[i] = cosines[i] * carried + sines[i] * old[i + 1]
            carried = cosines[i] * old[i + 1] - sines[i] * carried
        new[j] = math.sqrt(carried**2 + old[j + 1] ** 2)
        cosines[j], sines[j] = carried / new[j], old[j + 1] / new[j]


compile_as(triangles.dot, _dot, ANY_ORDER)
compile_as(triangles.dot_rows, _dot_rows, OPTIONS)
compile_as(triangles.sum_rows, _sum_rows, OPTIONS)
compile_as(triangles.solve_upper, _solve_upper, OPTIONS)
compile_as(triangles.solve_lower, _solve_lower, OPTIONS)
compile_as(triangles.remove_column, _remove_column, OPTIONS)
