"""The stars that journals and theses put beside small p-values."""

LEVELS = (0.05, 0.01, 0.001)
LEGEND = ", ".join(f"{'*' * count} p < {level}" for count, level in enumerate(LEVELS, 1))


def stars(p: float) -> str:
    """They go in a column of their own, so that numbers line up and stay numbers in a workbook."""
    return "*" * sum(bool(p < level) for level in LEVELS)
