import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from auc_spark.report.heat import natural_order
from tests.engines import evaluated
from tests.report.support import columns, contrast, html_of, picture_of, reloaded

HOURS = ["0", "1", "2", "10"]
GIVEN = {"label": "y", "scores": ["p"], "segments": ["country", "hour", ["country", "hour"]]}


@pytest.fixture(scope="module")
def countries():
    """40 countries, of which the smallest is weak. Hour 1 predicts too much, and 2 too little."""
    random = np.random.default_rng(0)
    country = np.repeat([f"c{number}" for number in range(40)], [2_400] * 39 + [600])
    hour = np.arange(len(country)) % 4
    chance = expit(1.5 * random.standard_normal(len(country)) - 2.5)
    label = random.random(len(country)) < np.where(country == "c39", chance.mean(), chance)
    score = np.minimum(1, chance * np.array([1, 1.6, 0.6, 1])[hour])
    return {"y": label, "p": score, "country": country, "hour": np.array(HOURS)[hour]}


def colours_of(page, segment):
    read = "link => [getComputedStyle(link).backgroundColor, getComputedStyle(link).color]"
    return page.locator(f"#heat-table a[title^='{segment}:']").evaluate(read)


def test_a_flagged_value_has_a_row_and_its_own_figure_on_the_page_and_in_pictures(
    open_html, countries
):
    rows, result = countries, evaluated(countries, **GIVEN)
    page = open_html(html_of(result))
    table = columns(page, "heat-table")
    names = table["country \\ hour"]
    assert list(table)[1:] == [*HOURS, "All"]
    assert (len(names), names[-2:]) == (31, ("c39", "All"))
    assert "30 of the 40 values of country" in page.inner_text("#heat-caption")
    for shown, column, value in [
        (table["All"][-2], "country", "c39"),
        (table["10"][-1], "hour", "10"),
    ]:
        own = rows[column] == value
        assert shown == f"{roc_auc_score(rows['y'][own], rows['p'][own]):.3f}"
    assert page.locator("#heat-table a.proven[title^='country=c39:']").count() == 1

    [pictured], [plotted] = picture_of(page, "heat")["data"], result.plot("heat").data
    assert pictured["x"][:5] == [*(f"hour={hour}" for hour in HOURS), "any hour"]
    assert pictured["y"][:-5:5] == [f"country={name}" for name in names[:-1]]
    for key in ("x", "y", "text"):
        assert pictured[key] == plotted[key].tolist()


def test_too_high_too_low_and_cannot_tell_look_different_and_survive_a_reload(open_html, countries):
    page = open_html(html_of(evaluated(countries, **GIVEN, probabilities=["p"])))
    page.select_option("#heat-measure", label="Calibration of p")
    assert reloaded(page).inner_text("#heat-measure :checked") == "Calibration of p"
    high, low = colours_of(page, "hour=1"), colours_of(page, "hour=2")
    (high_red, _, high_blue), (low_red, _, low_blue) = (
        map(int, background[4:-1].split(",")) for background, _ in (high, low)
    )
    assert high_red > high_blue + 30
    assert low_blue > low_red + 10
    strongest = page.locator("#heat-scale i").evaluate_all(
        "all => all.map(i => i.style.background)"
    )
    assert min(contrast(background, high[1]) for background in strongest) >= 4.5
    tiny = page.locator("#heat-table a[title^='country=c39, hour=0:']")
    assert tiny.get_attribute("title").endswith("cannot tell")
    assert "gradient" in tiny.evaluate("link => getComputedStyle(link).backgroundImage")


def test_columns_whose_names_need_quotes_have_their_cells_and_margins():
    rows = {"y": [1, 0] * 4, "p": [1, 0] * 4, "a,b": list("xxxxzzzz"), 'c="': list("uuvvuuvv")}
    result = evaluated(rows, label="y", scores=["p"], segments=[["a,b"], ["a,b", 'c="']])
    assert result.plot("heat").data[0].text.tolist() == ["(1.0000)"] * 6


def test_values_go_by_their_size():
    values = ["-10", "-2", "0.25", "0.5", "2", "10", "a-2", "a-10", "B", "v2", "v10", None]
    assert sorted(set(values), key=natural_order) == values
