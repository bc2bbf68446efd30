"""A document with every kind of block, and names that each format could mistake for markup."""

import numpy as np

from slopewise.language import numbers
from slopewise.language.maths import tex_matrix, tex_name, tex_number
from slopewise.present.document import (
    Bullets,
    Callout,
    Code,
    Document,
    Equation,
    Facts,
    Figure,
    Heading,
    Math,
    Notes,
    Paragraph,
    Strong,
    Tabular,
    Text,
)
from slopewise.present.plots.style import VERMILION, canvas, draw_points, figure_of

NAMES = [
    *("<script>", "a_b & 50%", "$x$", "g[a]", "a|b", r"back\slash", "{b}", "복용량(mg)"),
    *("age^2 ~ #1", "*a* `b`", "[a](b)", "a--b 'c' \"d\"", "=1+1", "&amp;", "β₁ ≥ σ²", "1. x"),
]
ESCAPE = "\x1b[31mred\n"


def plot(label, rows=60):
    x, noise = np.random.default_rng(1).normal(size=(2, rows))
    with canvas() as ax:
        draw_points(ax, x, x + noise).set_label(label)
        ax.plot([-2, 2], [-2, 2], color=VERMILION, label="ŷ = β̂₀ + β̂₁x")
        ax.set(xlabel=label, ylabel="$x$ <script> a_b & 50%", title="R² = 0.48")
        ax.legend()
    return figure_of(ax)


def sample(lang="en", figures=True):
    prose = {
        "en": "Least squares minimises the squared vertical deviations, and the slope is ",
        "ko": "최소제곱법은 수직 편차의 제곱합을 가장 작게 하며, 이때 회귀계수는 ",
    }[lang]
    label = {"en": "dose", "ko": "복용량(mg)"}[lang]
    estimates = numbers.column([-34.6706, 9.1021, 2.5e-12, float("nan")] * 4, 4)
    plots = [
        Figure(lambda: plot(label), prose + Math(r"\hat\beta_1"), "A rising line"),
        Figure(lambda: plot(label, 20_000), "<script> $x$"),
    ]
    blocks = [
        Callout(prose + Math(r"\hat\beta_1 = 2.74") + ".", label, "good"),
        Heading(label + " a_b & 50%"),
        Paragraph(Text(prose * 2, Math(r"S_{xy}/S_{xx}"), ": ", Code("y ~ `a|b`"), Strong(" R²"))),
        Equation(
            r"D &= \sum_{i=1}^{n} (y_i - b_0 - b_1 x_i)^2",
            r"\frac{\partial D}{\partial b_0} &= -2 \sum (y_i - \hat y_i) = 0",
            r"\hat\beta_0 &= \bar y - \hat\beta_1 \bar x = " + tex_number(-1.07),
        ),
        Equation.chain(
            r"\operatorname{se}(\hat\beta_1)",
            r"\sqrt{\frac{\mathrm{MSE}}{S_{xx}}} \pm t_{\alpha/2} \left(\frac{1}{n}\right)^2",
            tex_number(4.41e-9),
        ),
        Equation.chain(
            r"\hat{\boldsymbol\beta}",
            r"(\mathbf{X}^\top \mathbf{X})^{-1} \mathbf{X}^\top \mathbf{y}",
            tex_matrix([[10, 59], [59, -389.5]]) + "^{-1}" + tex_matrix([[151], [1003]]),
        ),
        Heading("$x$", 2),
        Equation(*(rf"\hat\beta_{{{i}}} &= 2\,{tex_name(name)}" for i, name in enumerate(NAMES))),
        Tabular(
            ["term", Math(r"\hat\beta"), "P>|t|", "n", Math("|t|")],
            [
                [name, estimate, numbers.fixed(0.0312), 20_000, Math(tex_name(name))]
                for name, estimate in zip(NAMES, estimates)
            ],
            caption=label + " [1]",
            rules=[-1],
            footnotes=["* p < 0.05"],
        ),
        Facts(
            [(label, 506), ("R²", numbers.fixed(0.4835)), ("Prob(F)", numbers.p_value(2.49e-74))]
        ),
        Facts([("formula", "a_very_long_name" * 3)], columns=1),
        Paragraph(prose + Math(r"\hat y = " + " + ".join(f"1.234 x_{i}" for i in range(9)))),
        Bullets(NAMES[-4:]),
        *(plots if figures else []),
        Notes([ESCAPE, "<script>alert(1)</script>"]),
    ]
    return Document(label + " ~ <script>", lang, blocks)
