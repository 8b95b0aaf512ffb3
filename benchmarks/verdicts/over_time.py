"""Ninety days in one table: healthy, with a fall in one country, and with labels that are late."""

import re
from datetime import date, timedelta
from functools import cache

import numpy as np

from benchmarks.verdicts.causes import CAUSES, COUNTRY
from benchmarks.verdicts.shapes import Rows, Shape, table_of

DAYS, DELAY = 90, 7
FIRST_DAY = date(2027, 1, 1)
SHAPE = Shape(rows=DAYS * 1_600, mean_logit=-1.2)
OPTIONS = {"label": "y", "scores": "s", "segments": ["country"], "time": "time", "every": "day"}
OPTIONS |= {"probabilities": ["s"]}


def healthy_days(seed: int) -> str:
    return _false_alarm(_findings(_days(seed)))


def late_labels(seed: int) -> str:
    """A positive arrives within a week, and until then its row looks like a negative."""
    rows = _days(seed)
    rows["y"] &= rows["chance"] * DELAY < DAYS - 1 - rows["day"]
    as_of = str(FIRST_DAY + timedelta(DAYS - 1))
    return _false_alarm(_findings(rows, label_delay=f"{DELAY}d", as_of=as_of))


def a_fall(seed: int) -> str:
    """From a random day on, by five standard errors of the difference between two days."""
    rows, start = _days(seed), int(np.random.default_rng(seed).integers(1, DAYS))
    decayed = CAUSES["decay"].plant(SHAPE, rows, _strength())
    rows["s"] = np.where(rows["day"] >= start, decayed["s"], rows["s"])
    warnings = _findings(rows)
    falls = [each for each in warnings if each.kind == "fell" and each.segments == (COUNTRY,)]
    if not falls:
        return "not named"
    told = date.fromisoformat(re.findall(r"\d{4}-\d\d-\d\d", falls[0].text)[0])
    if abs((told - FIRST_DAY).days - start) > 1:
        return "misdated"
    return _false_alarm([each for each in warnings if each is not falls[0]])


CELLS = {"90 healthy days": healthy_days, "a fall": a_fall, "labels delayed": late_labels}


@cache
def _strength() -> float:
    return CAUSES["decay"].strength(Shape(rows=SHAPE.rows // DAYS, mean_logit=SHAPE.mean_logit))[0]


def _days(seed: int) -> Rows:
    rows = SHAPE.healthy(SHAPE.draw(np.random.default_rng([DAYS, seed])))
    day = np.arange(SHAPE.rows) % DAYS
    return rows | {"day": day, "time": np.datetime64(FIRST_DAY) + day}


def _findings(rows: Rows, **options: str) -> list:
    import auc_spark

    findings = auc_spark.evaluate(table_of(rows), **OPTIONS, **options).findings
    return [finding for finding in findings if finding.severity != "note"]


def _false_alarm(warnings: list) -> str:
    return f"wrong: {warnings[0].kind}" if warnings else "right"
