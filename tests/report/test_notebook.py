import re
import struct

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from auc_spark import OptionError
from tests.engines import evaluated
from tests.report.support import link, picture_of, traces


def test_the_plotted_curves_have_the_areas_that_scikit_learn_finds():
    random = np.random.default_rng(0)
    label = random.random(500) < 0.3
    score = (label + random.standard_normal(500)).round(1)
    result = evaluated({"y": label, "s": score}, label="y", scores=["s"])
    _, roc, _ = result.plot("roc").data
    area = np.sum(np.diff(roc.x) * (roc.y[1:] + roc.y[:-1]) / 2)
    assert area == pytest.approx(roc_auc_score(label, score))
    _, steps = result.plot("pr").data
    assert (steps.line.shape, steps.y[0]) == ("vh", steps.y[1])
    area = np.sum(np.diff(steps.x) * steps.y[1:])
    assert area == pytest.approx(average_precision_score(label, score))


def test_the_page_and_plot_draw_the_same_charts(open_report, result, segment_of):
    segment = segment_of("</script>")
    page = open_report(link(segment))
    for kind in ("roc", "pr", "cost", "gains"):
        figure = result.plot(kind, segment)
        assert page.text_content(f"#{kind} .xtitle") == figure.layout.xaxis.title.text
        for shown, plotted in zip(traces(page, kind), figure.data, strict=True):
            assert (shown.get("name"), shown["line"]["color"]) == (plotted.name, plotted.line.color)
            # The page's curves also run through the operating points.
            points = set(zip(*np.float32([shown["x"], shown["y"]]), strict=True))
            assert set(zip(*np.float32([plotted.x, plotted.y]), strict=True)) <= points


def test_every_chart_can_be_downloaded_as_a_picture(open_report):
    page = open_report()
    buttons = page.locator(".download").all()
    assert len(buttons) == 6
    for button in buttons:
        with page.expect_download() as download:
            button.click()
        picture = download.value.path().read_bytes()
        assert picture[1:4] == b"PNG"
        assert struct.unpack(">I", picture[16:20]) == (1800,)
        assert len(picture) > 30_000
    page.select_option("#segmentation", "place")
    title = picture_of(page, "segments")["layout"]["title"]["text"]
    assert title.startswith("<b>AUC by segment: segmentation place</b>")
    assert "7 of 7 segments" in title


def test_segments_and_the_heat_map_plot_the_aucs_of_the_table(result, rows_of, scores, segment_of):
    model = scores.models[1]
    [dots] = result.plot("segments", "place", model).data
    rows = rows_of("metrics", model=model, segmentation="place")
    aucs = [row["auc"] for row in rows if row["auc"] is not None]
    assert sorted(auc for auc in dots.x[1:] if auc >= 0) == sorted(aucs)
    assert dots.text[:2].tolist() == ["overall", segment_of("=1+1")]
    [cells] = result.plot("heat").data
    assert {x for x, z in zip(cells.x, cells.z, strict=True) if z < 0} >= {"place==1+1"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rocc"], "no chart 'rocc'.*Did you mean 'roc'"),
        (["roc", "place=tinny"], "no segment 'place=tinny'.*Did you mean 'place=tiny'"),
        (["roc", None, ["new"]], "no model 'new'"),
        (["roc", "place=no fraud"], "place=no fraud has no roc chart"),
        (["calibration"], "needs `probabilities`"),
        (["trend"], "earlier dates"),
    ],
)
def test_a_chart_that_cannot_be_drawn_says_why(result, arguments, message):
    with pytest.raises(OptionError, match=message):
        result.plot(*arguments)


def test_the_findings_are_data(result, segment_of):
    first = result.findings[0]
    assert (first.kind, first.severity) == ("inverted", "problem")
    assert first.examples[0].segment == segment_of("=1+1")


def test_flat_metrics_has_one_key_that_mlflow_accepts_for_each_figure():
    values = ["BR", "a/b", "a:b", "a_b", "..", "", "null", None, "北京", "x" * 300, "x" * 301]
    rows = {"y": [1, 0] * 11, "c": np.repeat(np.array(values), 2).tolist(), "m/1": [1, 0] * 11}
    rows["old"] = [0.5] * 22
    result = evaluated(rows, label="y", scores=["old", "m/1"], baseline="old", segments=["c"])
    flat = result.flat_metrics()
    assert (flat["old/auc"], flat["old/c/BR/rows"], flat["old/c/北京/auc"]) == (0.5, 2, 0.5)
    assert sum(key.endswith("/auc") for key in flat) == 2 * 12
    assert {value for key, value in flat.items() if key.endswith("baseline_difference")} == {0.5}
    for key, value in flat.items():
        assert re.fullmatch(r"[\w. /-]{1,250}", key)
        assert all(step.strip(".") for step in key.split("/"))
        assert type(value) is float
        assert np.isfinite(value)
    assert all(key.count("/") == 1 for key in result.flat_metrics(segments=False))
