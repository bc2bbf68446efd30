"""What every engine offers: apply a function to items, and merge the results in a fixed order."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")


class Engine(ABC):
    @abstractmethod
    def map(self, function: Callable[[Item], Output], items: Iterable[Item]) -> Iterator[Output]:
        """The results in the order of the items, working only a few items ahead of the reader.

        The first error in that order is raised, and work that has not begun is cancelled.
        """

    def reduce(
        self,
        function: Callable[[Item], Output],
        merge: Callable[[Output, Output], Output],
        items: Iterable[Item],
    ) -> Output:
        """Merge the results of one item or more. `merge` is associative, and need not commute."""
        return merge_tree(merge, self.map(function, items))


def merge_pairs(
    first: Callable[[Any, Any], Any],
    second: Callable[[Any, Any], Any],
    left: tuple[Any, Any],
    right: tuple[Any, Any],
) -> tuple[Any, Any]:
    """Merge two pairs of results, with one function for each half of a pair."""
    return first(left[0], right[0]), second(left[1], right[1])


def merge_tree(merge: Callable[[Output, Output], Output], values: Iterable[Output]) -> Output:
    """Merge neighbours in pairs, then those pairs, and so on, holding only log2(n) values.

    The tree's shape depends on nothing but the number of values, so rounding is the same on any
    number of threads or workers.
    """
    subtrees: list[Output] = []
    for count, value in enumerate(values, 1):
        while count % 2 == 0:
            value = merge(subtrees.pop(), value)
            count //= 2
        subtrees.append(value)
    if not subtrees:
        raise ValueError("There must be at least one item to reduce.")
    merged = subtrees.pop()
    while subtrees:
        merged = merge(subtrees.pop(), merged)
    return merged
