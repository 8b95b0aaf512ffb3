"""Size, build time and opening time of the report: `python -m benchmarks.report`.

Each case is a real run on synthetic scores; only the report is timed. At these sizes the curve
tables are still in Spark, so that includes computing them and collecting the embedded part.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Playwright, sync_playwright
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

import auc_spark
from auc_spark.report import render_html
from auc_spark.spark.session import get_session

MODELS = ("v1", "v2", "v3")
DEVICES = 4
QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]
# Playwright's profile already turns off updates and telemetry.
QUIET_FIREFOX: dict[str, str | float | bool] = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "dom.push.connection.enabled": False,
    "browser.region.update.enabled": False,
    "browser.region.network.url": "",
    "toolkit.telemetry.enabled": False,
}


@dataclass(frozen=True)
class Case:
    segments: int
    rows: int
    # Above 1, a few segments are large and most are tiny.
    skew: float
    limits: dict[str, float]


CASES = (
    # Every segment has enough rows to fill its curves, which is the worst case for size.
    Case(2_000, 4_000_000, 1, {"megabytes": 15, "seconds to build": 5, "seconds to use": 2}),
    Case(100_000, 4_000_000, 6, {"megabytes": 25}),
)


def launch_chromium(playwright: Playwright) -> Browser:
    """The system's Chromium, or else Playwright's own."""
    found = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
    path = next(filter(None, found), None)
    return playwright.chromium.launch(executable_path=path, args=QUIET_CHROMIUM)


def launch_firefox(playwright: Playwright) -> Browser:
    """The system's Firefox, which Playwright drives through WebDriver BiDi."""
    path = next(filter(None, map(shutil.which, ["firefox-esr", "firefox"])), None)
    return playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=path,
        firefox_user_prefs=QUIET_FIREFOX,
        env={**os.environ, "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},
    )


def score_table(spark: SparkSession, case: Case) -> DataFrame:
    """A store x device cross, in which one store in fifty is weak."""
    drawn = F.floor(F.pow(F.rand(1), case.skew) * case.segments)
    cell = F.when(F.col("id") < case.segments, F.col("id")).otherwise(drawn)
    rows = spark.range(case.rows, numPartitions=4).select(
        cell.alias("cell"), (F.rand(2) < 0.2).cast("int").alias("label")
    )
    store = F.floor(F.col("cell") / DEVICES)
    signal = F.col("label") * F.when(store % 50 == 49, 0.5).otherwise(1.4)
    return rows.select(
        store.alias("store"),
        (F.col("cell") % DEVICES).alias("device"),
        "label",
        *((signal + F.randn(10 * seed)).alias(name) for seed, name in enumerate(MODELS, start=1)),
    )


def build(spark: SparkSession, case: Case, path: Path) -> dict[str, float]:
    result = auc_spark.evaluate(
        score_table(spark, case),
        label="label",
        scores=MODELS,
        segments=[["store", "device"]],
        baseline=MODELS[0],
    )
    start = time.perf_counter()
    path.write_text(render_html(result.held, result.info), encoding="utf-8")
    seconds = time.perf_counter() - start
    result.unpersist()
    return {"megabytes": path.stat().st_size / 1e6, "seconds to build": seconds}


def seconds_to_open(path: Path) -> dict[str, float]:
    """From navigation until the table and heat map are up, and until the curves are drawn too."""
    with sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page()
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        seconds_to = "mark => performance.getEntriesByName(mark)[0].startTime / 1000"
        return {
            "seconds to use": page.evaluate(seconds_to, "usable"),
            "seconds to draw": page.evaluate(seconds_to, "drawn"),
        }


def main() -> int:
    parser = argparse.ArgumentParser(description="Measure the report on large results.")
    parser.add_argument("--segments", type=int, choices=[case.segments for case in CASES])
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the pages here")
    arguments = parser.parse_args()
    cases = [case for case in CASES if arguments.segments in (None, case.segments)]
    spark = get_session()
    missed = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        paths = [folder / f"report-{case.segments}.html" for case in cases]
        built = [build(spark, case, path) for case, path in zip(cases, paths, strict=True)]
        spark.stop()
        for case, path, figures in zip(cases, paths, built, strict=True):
            print(f"{case.segments:,} segments x {len(MODELS)} models")
            for name, value in (figures | seconds_to_open(path)).items():
                limit = case.limits.get(name)
                over = limit is not None and value >= limit
                verdict = f"  {'MISSED' if over else 'met'}: under {limit}" if limit else ""
                print(f"  {name:<18}{value:6.2f}{verdict}")
                missed += over
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
