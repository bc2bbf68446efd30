"""A made-up survey of wages, as users' data really is: Korean text, dates, gaps and weights."""

from datetime import date
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.data import SCRATCH

SIZES = (100_000, 1_000_000)
REGIONS = "서울 부산 대구 인천 광주 대전 울산 세종 경기 강원 충북 충남 전북 전남 경북 경남 제주"
SCHOOLING = "중졸이하 고졸 전문대졸 대졸 대학원졸"
FORMULA = "log(wage) ~ age + age^2 + log(hours) + tenure * sex + schooling + region + hired"
ITEMS = [f"q{j}" for j in range(1, 6)]
NUMBERS = ["wage", "age", "hours", "tenure", *ITEMS]
MISSING = {"wage": 0.03, "hours": 0.02, "schooling": 0.01, "q2": 0.02}


@lru_cache(maxsize=1)
def frame(rows: int) -> pl.DataFrame:
    rng = np.random.default_rng(rows)

    def labels(names: list[str]) -> tuple[pl.Series, np.ndarray]:
        codes = rng.integers(len(names), size=rows)
        return pl.Series(names).gather(codes), codes

    def answers() -> np.ndarray:
        return np.clip(3 + mood + rng.normal(size=rows), 1, 5).round().astype(int)

    (sex, male), (schooling, years) = labels(["여성", "남성"]), labels(SCHOOLING.split())
    region, place = labels(REGIONS.split())
    age, mood = rng.integers(20, 65, rows), rng.normal(size=rows)
    tenure = ((age - 19) * rng.beta(2, 4, rows)).round(1)
    hours = rng.lognormal(3.65 + 0.002 * tenure, 0.2).round(1)
    log_wage = 2 + 0.06 * age - 0.0006 * age**2 + 0.5 * np.log(hours) + 0.1 * years - 0.01 * place
    log_wage += (0.01 + 0.005 * male) * tenure + 0.3 * rng.normal(size=rows)
    table = pl.DataFrame(
        {
            "wage": np.exp(log_wage).round(1),
            "age": age,
            "hours": hours,
            "tenure": tenure,
            "sex": sex,
            "schooling": schooling,
            "region": region,
            "hired": np.datetime64(date(2000, 1, 1)) + rng.integers(9000, size=rows),
            "firm": labels([f"사업체{j:05}" for j in range(rows // 100)])[0],
            "weight": rng.uniform(0.5, 3, rows).round(3),
            **{item: answers() for item in ITEMS},
        }
    )
    kept = {name: pl.Series(rng.random(rows) >= share) for name, share in MISSING.items()}
    return table.with_columns(pl.when(mask).then(name) for name, mask in kept.items())


@cache
def file(rows: int) -> Path:
    path = Path(SCRATCH.name, f"임금조사 {rows}.csv")
    frame(rows).write_csv(path)
    return path
