import pickle
import random
from xml.etree import ElementTree

import pytest
from present.sample import NAMES

from slopewise.language.inline import Math
from slopewise.language.maths import tex_matrix, tex_name, tex_number
from slopewise.language.maths.mathml import inline_mathml
from slopewise.language.maths.omml import inline_omml
from slopewise.language.maths.plain import to_lines


@pytest.mark.parametrize(
    ("tex", "plain"),
    [
        (r"\hat\beta_1 = \frac{S_{xy}}{S_{xx}}", "β̂₁ = Sxy/Sxx"),
        (r"\sum x^2 - \frac{(\sum x)^2}{n}", "Σx² − (Σx)²/n"),
        (r"\frac{\mathrm{SSE}}{n - 2}", "SSE/(n − 2)"),
        (r"\frac{a}{2n}", "a/(2n)"),
        (r"\frac{\text{a+b}}{t_{0.025,\,8}}", "(a+b)/t(0.025, 8)"),
        (r"\frac{a}{b/c}", "a/(b/c)"),
        (r"\frac{1}{n}\sum x_i", "(1/n)Σxᵢ"),
        (r"\frac{\frac{a}{b}}{\frac{c}{d}}", "(a/b)/(c/d)"),
        (r"\frac{\hat\beta_1 - c}{\operatorname{se}(\hat\beta_1)}", "(β̂₁ − c)/se(β̂₁)"),
        (r"\frac{\partial D}{\partial b_0} = -2", "∂D/∂b₀ = −2"),
        (r"\sqrt{\frac{7.96}{40.9}}", "√(7.96/40.9)"),
        (r"\bar y \pm t_{\alpha/2}", "ȳ ± t(α/2)"),
        (r"P(|t| > 2), \quad e^{a + b}", "P(|t| > 2),    e^(a+b)"),
        (r"\log x + (\mathbf{X}^\top\mathbf{X})^{-1}", "log x + (XᵀX)⁻¹"),
        (r"\frac{1}{" + tex_number(2e-9) + "}", "1/(2 × 10⁻⁹)"),
        (f"3 - ({tex_number(-1.07)})", "3 − (−1.07)"),
        (tex_matrix([[1, 2], [3, r"\vdots"]]), "[1, 2; 3, ⋮]"),
    ],
)
def test_plain_reading(tex, plain):
    assert Math(tex) == plain


def test_steps_align_and_matrices_are_drawn():
    steps = ["ab &= " + tex_matrix([[1], [20], [3]]), "&= c"]
    assert to_lines(steps, 80, str) == ["     ⎡  1 ⎤", "ab = ⎢ 20 ⎥", "     ⎣  3 ⎦", "", "   = c"]


def test_a_long_sum_folds_between_its_terms():
    lines = to_lines(["y &= " + " + ".join(["1234.5"] * 20)], 40, str)
    assert max(map(len, lines)) <= 40
    assert sum(line.count("1234.5") for line in lines) == 20


def test_any_name_survives_as_typed():
    rng = random.Random(0)
    made = ["".join(rng.choices("\\{}$&%#_^~<>|`\"'-[](),ab가", k=8)) for _ in range(300)]
    for name in NAMES + made:
        tex = tex_name(name)
        assert Math(tex) == name
        for xml in (inline_mathml(tex), inline_omml(tex)):
            assert "".join(ElementTree.fromstring(f'<r xmlns:m="m">{xml}</r>').itertext()) == name


@pytest.mark.parametrize("tex", [r"\input{x}", r"\frac{a}", "{a", "a}", "50%", r"\left( a"])
def test_what_is_outside_the_subset_is_refused(tex):
    with pytest.raises(ValueError, match=r"subset|xpected"):
        Math(tex)


def test_markup_survives_pickling():
    text = pickle.loads(pickle.dumps("so " + Math(r"\bar x")))
    assert text.parts[1].tex == r"\bar x"
