"""The signs of the LaTeX subset, by the part that they play."""


def _commands(names: str, characters: str) -> dict[str, str]:
    return {"\\" + name: sign for name, sign in zip(names.split(), characters, strict=True)}


LETTERS = _commands(
    "alpha beta gamma delta epsilon varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho "
    "sigma tau phi varphi chi psi omega Gamma Delta Theta Lambda Pi Sigma Phi Psi Omega "
    "ell partial nabla infty top prime dots ldots cdots vdots ddots % # & _ $",
    "αβγδεεζηθικλμνξπρστφφχψωΓΔΘΛΠΣΦΨΩℓ∂∇∞T′……⋯⋮⋱%#&_$",
)
OPERATORS = {"+": "+", "-": "−"} | _commands("pm mp times cdot div cap cup otimes", "±∓×·÷∩∪⊗")
RELATIONS = {sign: sign for sign in "=<>"} | _commands(
    "le leq ge geq ne neq approx sim equiv propto ll gg in notin mid perp "
    "to rightarrow leftarrow Rightarrow implies Longrightarrow Leftrightarrow iff",
    "≤≤≥≥≠≠≈∼≡∝≪≫∈∉|⊥→→←⇒⇒⇒⇔⇔",
)
OPENING = {"(": "(", "[": "["} | _commands("{ lvert lVert lfloor lceil", "{|‖⌊⌈")
CLOSING = {")": ")", "]": "]"} | _commands("} rvert rVert rfloor rceil", "}|‖⌋⌉")
BARS = {"|": "|"} | _commands("| vert Vert", "‖|‖")
SUMS = _commands("sum prod", "∑∏")
ACCENTS = _commands(
    "hat widehat bar overline tilde widetilde", "\u0302\u0302\u0304\u0304\u0303\u0303"
)
FUNCTIONS = {
    "\\" + name: name for name in ("log", "ln", "exp", "sin", "cos", "min", "max", "det", "Pr")
}
# In ems.
SPACES = {r"\!": 0, r"\,": 0.17, r"\:": 0.22, r"\;": 0.28, "\\ ": 0.33, "~": 0.33}
SPACES |= {r"\quad": 1, r"\qquad": 2}
MATRICES = {"bmatrix": "[]", "pmatrix": "()"}
