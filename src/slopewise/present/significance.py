"""The stars that journals and theses put beside small p-values."""

from typing import NamedTuple

from slopewise.language.inline import Symbol, join
from slopewise.language.numbers import Number, marked


class Stars(NamedTuple):
    """Each mark with the level that p must be below, from the largest level to the smallest."""

    levels: tuple[tuple[str, float], ...] = (("*", 0.05), ("**", 0.01), ("***", 0.001))

    def beside(self, number: Number, p: float) -> Number:
        earned = [mark for mark, level in self.levels if p < level]
        return marked(number, earned[-1]) if earned else number

    def legend(self, leading_zero: bool = True) -> str:
        def entry(mark: str, level: float) -> str:
            shown = f"{level:.10f}".rstrip("0").ljust(len("0.10"), "0")
            return f"{mark} " + Symbol("p") + f" < {shown if leading_zero else shown[1:]}"

        return join((entry(*each) for each in self.levels), ", ")


STARS = Stars()
