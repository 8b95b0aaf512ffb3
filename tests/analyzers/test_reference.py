"""Which earlier results serve as a reference, and which are refused."""

import pickle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import auc_spark
from auc_spark import OptionError
from auc_spark.analyzers import stability
from tests.analyzers.samples import table_of
from tests.engines import evaluated, row_of

PLAIN = {"label": "y", "scores": "s"}


def without_score_bands(result):
    """As a result of format 1 or 2 is when it has loaded."""
    metrics = result.held["metrics"]
    place = metrics.schema.get_field_index("score_bands")
    nulls = pa.nulls(len(metrics), metrics.schema.field(place).type)
    tables = result.held | {"metrics": metrics.set_column(place, "score_bands", nulls)}
    return auc_spark.Result(None, tables, result.info)


@pytest.mark.parametrize(
    ("folder", "date"), [("format_1", "2027-01-01"), ("format_2/labels", None)]
)
def test_results_of_older_formats_serve(folder, date):
    saved = auc_spark.load(Path(__file__).parents[1] / "results" / folder, date)
    model, options = saved.info.models[0], saved.info.options
    label, rows = options.label_of(model), table_of(1, 400)
    table = {model: rows["s"], label: np.where(rows["y"], options.positive or "1", "0")}
    given = {"positive": options.positive, "lower_is_positive": model in options.lower_is_positive}
    result = evaluated(table, label=label, scores=model, **given, reference=saved)
    found, theirs = (
        row_of(table, model=model, segment="overall")
        for table in (result.to_arrow("stability"), saved.to_arrow("metrics"))
    )
    assert found["reference_auc"] == theirs["auc"]
    assert found["labelled_only"] == (theirs["missing_label"] > 0)
    assert found["psi"] > 0


@pytest.mark.parametrize("digits", [1, 9])
@pytest.mark.parametrize("has_unlabelled", [False, True])
def test_without_saved_bands_the_labelled_rows_of_both_are_compared(digits, has_unlabelled):
    table = table_of(3, 2000, digits).to_pandas()
    table["y"] &= table.g == "a"
    late = table.assign(y=table.y.astype(float).mask((table.s < 0.3) & (table.index % 2 == 0)))
    now = late if has_unlabelled else table
    reference = without_score_bands(evaluated(now, **PLAIN, segments="g"))
    found = evaluated(now, **PLAIN, segments="g", reference=reference).to_arrow("stability")
    assert found["psi"].to_pylist() == pytest.approx([0, 0, 0], abs=1e-12)
    assert found["labelled_only"].to_pylist() == [has_unlabelled] * 3


@pytest.mark.parametrize(
    ("theirs", "ours", "message"),
    [
        ({"bins": 20}, {}, "`bins` of 100 or more"),
        ({"lower_is_positive": ["s"]}, {}, "in only one of"),
        ({"scores": "n"}, {}, "none of this run's models: it has 'n'"),
        ({"label": "g", "positive": "a"}, {}, "by the label 'g'.*--derive g=y.*`label` to 'g'"),
        ({"positive": "false"}, {}, "positive class is 'false', and this run's is '1'"),
        (
            {"label": "bad", "derive": {"bad": "cash > 90"}},
            {"label": "bad", "derive": {"bad": "cash > 30"}},
            "label 'bad' is 'cash > 90', and this run's is 'cash > 30'",
        ),
        ({}, {"derive": {"y": "NOT y"}}, "label 'y' is 'y', and this run's is 'NOT y'"),
        ({"derive": {"y": "NOT y"}}, {}, "label 'y' is 'NOT y', and this run's is 'y'"),
        ({}, {"top_counts": [10]}, "no threshold for 10 of `top_counts`"),
        ({}, {"cost_fn": 5}, "for `cost_fp` 1 and `cost_fn` 1"),
    ],
)
def test_a_reference_that_would_mislead_is_refused(theirs, ours, message):
    reference = evaluated(table_of(1, 100), **PLAIN | theirs)
    with pytest.raises(OptionError, match=message):
        evaluated(table_of(2, 100), **PLAIN | ours, reference=reference)


def test_a_label_may_be_renamed_and_respelt_and_the_rows_filtered_otherwise():
    table = table_of(1, 100)
    reference = evaluated(table, **PLAIN, positive="TRUE", where="g = 'a'", top_shares=[0.5])
    renamed = {"clicked": table["y"].cast(pa.int8()), "s": table["s"]}
    flipped = {"y": 1 - renamed["clicked"].to_numpy(), "s": table["s"]}
    changes = {
        row_of(evaluated(now, **PLAIN, derive=derive, reference=reference).to_arrow("stability"))[
            "change"
        ]
        for now, derive in (
            (renamed, {"y": "clicked"}),
            (renamed, {"y": "clicked > 0"}),
            (flipped, {"same": "1 - y", "y": "same"}),
        )
    }
    assert len(changes - {None}) == len(changes) == 1


def test_only_the_edges_of_a_reference_travel_to_the_tasks(monkeypatch):
    sizes, prepare = [], stability.Stability.prepare

    def measured(analyzer, setting):
        prepare(analyzer, setting)
        sizes.append(len(pickle.dumps(analyzer)))

    monkeypatch.setattr(stability.Stability, "prepare", measured)
    table = table_of(1, 6000).append_column("shop", [np.arange(6000) % 500])
    reference = evaluated(table, **PLAIN, segments="shop")
    evaluated(table, **PLAIN, segments="shop", reference=reference)
    assert sizes[0] < 500 * 200


def test_a_segment_that_was_spelt_as_a_float_still_matches():
    table = table_of(1, 100)
    then, now = (table.append_column("h", [[value] * 100]) for value in ("2.0", "2"))
    reference = evaluated(then, **PLAIN, segments="h")
    found = evaluated(now, **PLAIN, segments="h", reference=reference).to_arrow("stability")
    assert row_of(found, segmentation="h")["change"] == 0
