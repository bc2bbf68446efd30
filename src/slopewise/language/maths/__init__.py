r"""Maths is written once, in a subset of LaTeX, and typeset for each format from one parse.

The subset: `_ ^ '`, `\frac \sqrt \hat \bar \tilde \overline \widehat`, `\sum \prod`, Greek
letters, `\mathrm \operatorname \text \mathbf \boldsymbol`, `\left \right`, spaces, the `bmatrix`
and `pmatrix` environments, and the signs in `symbols.py`. Anything else is a ValueError.
Write an abbreviation as `\mathrm{SSE}`, and bring in data only through the helpers here.
"""

from slopewise.language.maths.tex import tex_matrix, tex_name, tex_number

__all__ = ["tex_matrix", "tex_name", "tex_number"]
