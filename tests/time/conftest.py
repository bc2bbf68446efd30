import numpy as np
import pandas as pd
import pytest


def make_panel(units=40, periods=12, rho=0.5, kept=0.85, seed=0):
    """Unbalanced, with gaps, in shuffled rows."""
    random = np.random.default_rng(seed)
    errors = random.normal(size=(units, periods))
    errors[:, 0] /= np.sqrt(1 - rho**2)
    for t in range(1, periods):
        errors[:, t] += rho * errors[:, t - 1]
    unit, t = np.divmod(np.arange(errors.size), periods)
    x, w = random.normal(size=errors.size), random.uniform(0.2, 3, errors.size)
    data = pd.DataFrame({"firm": [f"f{each}" for each in unit], "year": 2000 + t, "x": x, "w": w})
    data["g"] = random.choice(["a", "b", "c"], errors.size)
    data["y"] = 1 + 2 * x + errors.ravel()
    return data.sample(frac=kept, random_state=seed)


@pytest.fixture(scope="session")
def new_panel():
    return make_panel


@pytest.fixture
def panel():
    return make_panel()
