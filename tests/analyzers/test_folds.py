import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from auc_spark import OptionError
from tests.analyzers.samples import table_of
from tests.engines import in_process, in_spark, row_of, rows_of

OPTIONS = {"label": "y", "scores": ["s", "t"], "baseline": "s", "fold": "f", "segments": "g"}


def in_folds(size=400):
    table, random = table_of(5, size).to_pandas(), np.random.default_rng(0)
    folds = pd.array(random.choice([1, 2, 3, 10, None], size), "Int64")
    return table.assign(f=folds, t=(table.s + random.normal(0, 0.3, size)).round(1))


def check(folds, table, weight=None):
    def aucs(rows, model):
        return [
            roc_auc_score(fold.y, fold[model], sample_weight=weight and fold[weight])
            for _, fold in rows.groupby("f")
        ]

    assert len(folds) == 6
    for segment, rows in {"overall": table, "g=b": table[table.g == "b"]}.items():
        ours, theirs = aucs(rows, "t"), aucs(rows, "s")
        test = stats.ttest_rel(ours, theirs)
        found = row_of(folds, model="t", segment=segment)
        names = "folds_used mean_auc sd low high p_value difference_low difference_high"
        own_interval = stats.ttest_1samp(ours, 0).confidence_interval()
        expected = [4, np.mean(ours), np.std(ours, ddof=1), *own_interval, test.pvalue]
        assert [found[name] for name in names.split()] == pytest.approx(
            [*expected, *test.confidence_interval()]
        )
    assert row_of(folds, model="s", segment="overall")["difference"] is None


@pytest.mark.parametrize("more", [{}, {"weight": "w", "unit": "u"}, {"paired": False}])
def test_folds_agree_with_scipy(more):
    table = in_folds()
    check(in_process(table, **OPTIONS, **more)["folds"], table, more.get("weight"))


def test_the_published_folds(public_data):
    table = pd.read_csv(public_data / "rocr_hiv.csv")
    found = in_process(table, label="label", scores=["svm", "nn"], baseline="nn", fold="fold")
    svm, nn = rows_of(found["folds"])
    assert [svm[name] for name in ("mean_auc", "sd", "low", "high")] == pytest.approx(
        [0.9036492845, 0.0093221022, 0.8969806543, 0.9103179148], abs=1e-10
    )
    assert (nn["mean_auc"], svm["p_value"]) == pytest.approx((0.8624915970, 3.20857e-07), rel=1e-5)


def test_copies_of_one_fold_prove_nothing():
    table = pd.concat([in_folds(60).assign(f=seed) for seed in range(3)])
    found = row_of(in_process(table, **OPTIONS)["folds"], model="t", segment="overall")
    assert found["difference"] < 0
    assert (found["sd"], found["low"], found["p_value"]) == (0, None, None)


def test_folds_cannot_decide_on_gauc():
    with pytest.raises(OptionError, match="leave out `primary_metric`"):
        in_process(in_folds(60), **OPTIONS, unit="u", primary_metric="gauc")


def several_labels():
    random = np.random.default_rng(1)
    table = pd.DataFrame(random.random((200, 2)) < [0.4, 0.1], columns=["toxic", "insult"])
    for name in ("toxic", "insult"):
        table[f"a_{name}"] = (table[name] + random.normal(0, 1, 200)).round(1)
        table[f"b_{name}"] = (table[name] + random.normal(0, 2, 200)).round(1)
    table["insult"] = pd.array(np.where(np.arange(200) < 20, None, table.insult), "boolean")
    return table.assign(f=np.arange(200) % 2)


@pytest.mark.parametrize("on_spark", [False, pytest.param(True, marks=pytest.mark.core)])
def test_each_of_several_labels_is_a_class(on_spark, request):
    table, labels = several_labels(), ["toxic", "insult"]
    scores = {model: [f"{model}_{name}" for name in labels] for model in "ab"}
    options = {"label": labels, "scores": scores, "baseline": "a", "fold": "f"}
    if on_spark:
        found = in_spark(request.getfixturevalue("spark"), table, **options, bucket_rows=64)
    else:
        found = in_process(table, **options)
    known = [table.dropna(subset=name) for name in labels]
    aucs = [
        roc_auc_score(t[n].astype(bool), t[f"b_{n}"]) for t, n in zip(known, labels, strict=True)
    ]
    overall = {"model": "b", "segment": "overall"}
    assert [row["auc"] for row in rows_of(found["metrics"], **overall)] == pytest.approx(aucs)
    assert [row["auc"] for row in rows_of(found["comparisons"], **overall)] == pytest.approx(aucs)
    means = row_of(found["multiclass"], **overall)
    weighted = np.average(aucs, weights=[table[name].sum() for name in labels])
    assert [means["macro_auc"], means["weighted_auc"]] == pytest.approx([np.mean(aucs), weighted])
    assert [row["class"] for row in rows_of(found["folds"], **overall)] == labels
    assert "class_pairs" not in found
