"""Calibrated tables to plant faults in, and ways to read their diagnosis."""

import numpy as np
import pyarrow as pa

from auc_spark.diagnosis import Diagnosis, Run
from tests.engines import evaluated

EQUAL = (0.25,) * 4
DOMINANT = (0.8, 0.1, 0.05, 0.05)


def expit(logit):
    return 1 / (1 + np.exp(-logit))


def drawn(seed=0, rows=40_000, shares=EQUAL, spread=1.5, centre=-2.0):
    """The score `s` is the true probability. `spread` may differ between the countries `c`."""
    random = np.random.default_rng(seed)
    country = random.choice(len(shares), rows, p=shares)
    spread = np.broadcast_to(spread, len(shares))[country]
    logit, noise = centre + spread * random.standard_normal((2, rows))
    return {
        "y": random.random(rows) < expit(logit),
        "s": expit(logit),
        "c": country,
        "channel": random.integers(3, size=rows),
        "logit": logit,
        "noise": noise,
        "chance": random.random(rows),
    }


def decayed(rows, where=True, share=0.3):
    """A share of the score's variance becomes noise, and its distribution stays as it was."""
    centre = rows["logit"].mean()
    own, noise = rows["logit"] - centre, rows["noise"] - centre
    worse = expit(centre + (1 - share) ** 0.5 * own + share**0.5 * noise)
    return scored(rows, worse, where)


def scored(rows, scores, where=True):
    return rows | {"s": np.where(where, scores, rows["s"])}


def only(rows, kept):
    return {name: values[kept] for name, values in rows.items()}


def counted(*grades, **columns):
    """From (score, rows, positives)."""
    scores, rows, positives = zip(*grades, strict=True)
    return {"s": scores, "n": rows, "k": positives} | columns


def result_of(rows, **options):
    given = {"count": "n", "positive_count": "k"} if "k" in rows else {"label": "y"}
    return evaluated(rows, **given | {"scores": ["s"]} | options)


def diagnosed(rows, earlier=(), **options):
    """`earlier` are the results of the days before, from 2027-01-01."""
    result = result_of(rows, **options)
    days = [
        each.to_arrow("metrics").append_column(
            "date", pa.repeat(f"2027-01-{day:02}", len(each.to_arrow("metrics")))
        )
        for day, each in enumerate(earlier, start=1)
    ]
    history = pa.concat_tables(days) if days else None
    return Diagnosis(Run(result.held, result.info, history, f"2027-01-{len(days) + 1:02}"))


def warned(diagnosis):
    """The kind and the segments of each warning or problem. The grade only restates the AUC."""
    return [
        (finding.kind, *finding.segments)
        for finding in diagnosis.findings
        if finding.severity != "note" and finding.kind != "grade"
    ]


def found(diagnosis, kind):
    [finding] = [finding for finding in diagnosis.findings if finding.kind == kind]
    return finding


def kinds(diagnosis):
    return {kind for finding in diagnosis.findings for kind in finding.kinds}


def at(diagnosis, segment, model=0):
    return diagnosis.run.place_of[segment], model
