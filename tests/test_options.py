import pytest

from auc_spark import OptionError
from auc_spark.options import Options

LEAST = {"label": "y", "scores": ["a", "b"]}


def test_flags_toml_and_python_spellings_mean_the_same():
    typed = Options.of(
        LEAST | {"paired": False, "bins": 50, "thresholds": {"a": [1, 2]}, "derive": {"x": "a = 1"}}
    )
    texts = {"paired": "false", "bins": "50", "thresholds": ["a=1", "a=2"], "derive": ["x=a = 1"]}
    assert Options.of(LEAST | texts) == typed


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"segmnts": ["g"]}, "Did you mean 'segments'"),
        ({"scores": []}, "at least one score"),
        ({"label": None}, "label column"),
        ({"bins": 10**6}, "`bins`.*10,000"),
        ({"scores": [f"m{i}" for i in range(201)]}, "limit is 200"),
        ({"segments": [f"g{i}" for i in range(101)]}, "limit is 100"),
        ({"fpr_targets": [5]}, "rate from 0 to 1"),
        ({"confidence": 95}, "such as 0.95"),
        ({"baseline": "A"}, "Did you mean 'a'"),
        ({"scores": "a", "baseline": "a"}, "second model"),
        ({"thresholds": {"c": 1}}, "`thresholds` names 'c'"),
        ({"positive_count": "k", "count": "n"}, "replaces `label`"),
        ({"scores": "a", "model": "m", "baseline": "x"}, "needs `id`"),
    ],
)
def test_a_bad_option_is_named(given, message):
    with pytest.raises(OptionError, match=message):
        Options.of(LEAST | given)


def test_a_threshold_may_be_a_rating_and_is_saved_as_its_position():
    given = LEAST | {"ratings": "AAA,AA,A,B", "thresholds": ["a=aa", "b=B"], "score_edges": "AA,B"}
    options = Options.of(given)
    assert (options.thresholds, options.score_edges) == ({"a": (1,), "b": (3,)}, (1, 3))
    assert Options.of(vars(options)) == options
    with pytest.raises(OptionError, match="one of `ratings`, got 'C'"):
        Options.of(given | {"thresholds": "C"})


def test_periods_and_folds_are_crossed_with_every_segmentation():
    options = Options.of(LEAST | {"segments": "g", "time": "at", "every": "week,day", "fold": "f"})
    assert [",".join(cross) for cross in options.crosses] == [
        *("", "g", "day", "day,g", "week", "week,g", "f", "f,g")
    ]
