"""How long a user of the app waits, with nothing compiled: python -m benchmarks.app

It needs `chromium` on the path. The targets are 3 s to start and 0.5 s for a change of model.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright

PREDICTORS = [f"x{j}" for j in range(1, 10)]
IDLE = "body:not(.uploading) #app:not([data-busy]) #tab-data"
# Timed inside the page, from a click until each of the selectors matches.
CLICK = """async ([target, selectors]) => {
    const start = performance.now(), seconds = [];
    document.querySelector(target).click();
    for (const selector of selectors) {
        while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
        seconds.push((performance.now() - start) / 1000);
    }
    return seconds;
}"""


def write_table(path, rows):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, len(PREDICTORS)))
    frame = pl.DataFrame(x, PREDICTORS).with_columns(y=x.sum(axis=1) + random.normal(size=rows))
    frame.write_csv(path, float_precision=6)
    return path


def open_table(page, path):
    start = time.perf_counter()
    page.set_input_files("#file", path)
    page.wait_for_selector(IDLE)
    seconds = time.perf_counter() - start
    page.select_option("#response", "y")
    page.click("#tab-findings")
    page.wait_for_selector(IDLE)
    return seconds


def tick(page, name, *selectors):
    return page.evaluate(CLICK, [f".chip [data-sends*={name}]", selectors])


def measure(page, folder):
    # The words are new once they are no longer marked as out of date, and name the predictor.
    open_table(page, write_table(folder / "small.csv", 10_000))
    times = [
        tick(page, name, f'#formula[value$="{name}"]', "#findings[aria-busy=false]", IDLE)
        for name in PREDICTORS[:7]
    ]
    for label, seconds in zip(("formula", "findings", "plot"), zip(*times)):
        print(f"10,000 rows, {label}: median {median(seconds):.2f} s, worst {max(seconds):.2f} s")

    page.get_by_role("button", name="Other data").click()
    large = write_table(folder / "large.csv", 2_100_000)
    print(f"{large.stat().st_size / 1e6:.0f} MB, to the table: {open_table(page, large):.1f} s")
    tick(page, "x1")
    [answer] = tick(page, "x2", '#formula[value$="x2"]')
    start = time.perf_counter()
    page.wait_for_selector(IDLE)
    print(
        f"A click during its fit: {answer:.2f} s. Its results: {time.perf_counter() - start:.1f} s"
    )
    assert page.locator("#plot img").count()


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(180_000)
        command = [sys.executable, "-m", "slopewise", "app", "--no-browser", "--lang", "en"]
        settings = os.environ | {"SLOPEWISE_CACHE": f"{folder}/cache", "SLOPEWISE_KERNELS": "auto"}
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=settings) as app:
            try:
                page.goto(app.stdout.readline())
                page.wait_for_selector(".drop")
                print(f"From the command to the page: {time.perf_counter() - start:.2f} s")
                time.sleep(3)  # a user takes at least this long to find a file
                measure(page, Path(folder))
            finally:
                app.terminate()


if __name__ == "__main__":
    main()
