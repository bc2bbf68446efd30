"""The stated limits on a model's size. They sit above real use, and are checked before the work."""

MAX_COLUMNS = 5000  # columns of a model
MAX_LEVELS = 5000  # levels of a factor
MAX_TERMS = 5000  # terms of a formula, and restrictions of a hypothesis
MAX_LENGTH = 1_000_000  # characters of a formula or hypothesis
MAX_TOKENS = 50_000  # its names, numbers, operators and brackets
MAX_NESTING = 50  # brackets, signs and powers inside one another
MAX_OPERATIONS = 150  # steps of arithmetic in one chain, each using the result of the last
MAX_DEGREE = 50  # of a power, a polynomial or an interaction
MAX_EXPANSION = 300_000  # terms formed, repeats included, while a formula is multiplied out
MAX_SHIFT = 10**9  # periods, in a lag
