import math
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given, settings

import auc_spark
from auc_spark import OptionError
from tests import oracle
from tests.analyzers.samples import cases, counted, oracle_rows, table_of
from tests.engines import evaluated, row_of, rows_of

COUNTED = {"label": "y", "scores": "s", "count": "n"}
REFERENCE = ([100, 300, 800], [900, 700, 200])
SHIFTED = ([50, 600, 400], [450, 1400, 100])
DECAYED = ([250, 300, 650], [750, 700, 350])
FIGURES = ("auc", "mix_effect", "ranking_effect", "psi")


@pytest.mark.parametrize(
    ("today", "expected"),
    [
        (SHIFTED, [0.7136752137, -0.1103988604, 0, 0.4620981204]),
        (DECAYED, [0.6851851852, 0, -0.1388888889, 0]),
    ],
)
def test_a_shift_is_mix_and_a_decay_is_ranking(tmp_path, today, expected):
    evaluated(counted(b=REFERENCE), **COUNTED).save(tmp_path, date="2027-01-01")
    result = evaluated(counted(b=today), **COUNTED, reference=tmp_path, reference_date="2027-01-01")
    found = row_of(result.to_arrow("stability"))
    assert [found[name] for name in FIGURES] == pytest.approx(expected, abs=1e-10)
    bands = result.to_arrow("stability_bands").to_pydict()
    assert (bands["score_from"], bands["score_to"]) == ([None, 3, 2], [3, 2, None])
    assert bands["reference_positive_rate"] == pytest.approx([0.8, 0.3, 0.1])


@settings(max_examples=12)
@given(cases(size=220))
def test_every_figure_agrees_with_the_oracle(case):
    table, options, sizes = case
    earlier = table_of(7, 250, shift=1.5)
    reference = evaluated(earlier, **options, **sizes)
    result = evaluated(table, **options, **sizes, bins=4, reference=reference)
    now, then = (oracle_rows(each, options, "g=a") for each in (table, earlier))
    change = oracle.auc(now) - oracle.auc(then)
    mix = oracle.expected_auc(now, then) - oracle.expected_auc(then, then)
    found = row_of(result.to_arrow("stability"), segment="g=a")
    assert [found[name] for name in ("change", *FIGURES[1:])] == pytest.approx(
        [float(change), float(mix), float(change - mix), oracle.psi(now, then)], abs=1e-11
    )
    errors = [row_of(r.to_arrow("metrics"), segment="g=a")["auc_se"] for r in (result, reference)]
    assert found["p_value"] == pytest.approx(math.erfc(abs(change) / math.hypot(*errors) / 2**0.5))
    shares = [
        oracle.total(b) / oracle.total(now) for b in oracle.in_bands(now, oracle.deciles(then))
    ]
    bands = rows_of(result.to_arrow("stability_bands"), segment="g=a")
    assert [band["share"] for band in bands] == pytest.approx(list(map(float, shares)))


def test_a_segment_on_one_side_only_keeps_its_row():
    reference = evaluated(counted(b=REFERENCE, gone=DECAYED), **COUNTED, segments="g")
    result = evaluated(
        counted(b=DECAYED, new=SHIFTED), **COUNTED, segments="g", reference=reference
    )
    new, gone = (row_of(result.to_arrow("stability"), segment=f"g={g}") for g in ("new", "gone"))
    assert (new["reference_auc"], new["auc"], new["psi"]) == (None, pytest.approx(0.71367521), None)
    assert (gone["reference_auc"], gone["auc"], gone["psi"]) == (
        pytest.approx(0.68518519),
        None,
        None,
    )


@pytest.mark.core
def test_the_reference_can_be_rows_of_the_same_table(spark):
    table = counted(dev=REFERENCE, live=SHIFTED, junk=DECAYED)
    table = table.append_column("sample", pa.array(["dev"] * 6 + [None] * 12))
    result = auc_spark.evaluate(
        table, **COUNTED, where="g != 'junk' -- of no use", reference_where="sample = 'dev'"
    )
    found = row_of(result.to_arrow("stability"))
    assert [found["reference_auc"], found["psi"]] == pytest.approx([0.8240740741, 0.4620981204])
    assert (result.info.input_rows, result.info.options.where) == (3000, "g != 'junk' -- of no use")


def test_a_result_of_format_1_serves_as_a_reference():
    saved = auc_spark.load(Path(__file__).parents[1] / "results/format_1", "2027-01-01")
    model, options = saved.info.models[0], saved.info.options
    table = table_of(1, 200).rename_columns(["y", model, "g", "w", "n", "u", "cash"])
    lower = [model] * (model in options.lower_is_positive)
    result = evaluated(table, label="y", scores=model, lower_is_positive=lower, reference=saved)
    found, theirs = (
        row_of(table, model=model, segment="overall")
        for table in (result.to_arrow("stability"), saved.to_arrow("metrics"))
    )
    assert found["reference_auc"] == theirs["auc"]
    assert found["mix_effect"] + found["ranking_effect"] == pytest.approx(found["change"])


@pytest.mark.parametrize(
    ("theirs", "message"),
    [
        ({"bins": 20}, "`bins` of 100 or more"),
        ({"top_shares": [0.5]}, "in tenths"),
        ({"lower_is_positive": ["s"]}, "in only one of"),
        ({"scores": "n"}, "none of this run's models: it has 'n'"),
    ],
)
def test_a_reference_that_would_mislead_is_refused(theirs, message):
    reference = evaluated(counted(b=REFERENCE), **COUNTED | theirs)
    with pytest.raises(OptionError, match=message):
        evaluated(counted(b=SHIFTED), **COUNTED, reference=reference)
