import pytest

from auc_spark.inputs.formats.csv_layout import layout_of
from auc_spark.inputs.spelling import UNSETTLED, decimal_mark_of, kind_of, present


@pytest.mark.parametrize("wanted", [{"label", "score"}, set()], ids=["options", "no options"])
@pytest.mark.parametrize(
    ("text", "delimiter", "titles"),
    [
        ("label,score\n1,0.9\n", ",", 0),
        ("label;score\n1;0,9\n0;0,2\n", ";", 0),
        ("label\tscore\nyes, sure\t0,9\n", "\t", 0),
        ("label|score\r1|0.9\r", "|", 0),
        ("label,score", ",", 0),
        ("sep=;\nlabel;score\n1;0,9\n", ";", 1),
        ("Scores, by model, for May\n\nlabel,score\n1,0.9\n0,0.2\n", ",", 2),
        ("Report,\n,\nRows,2\nlabel,score\n1,0.9\n0,0.2\n", ",", 3),
        ("label,score\nlabel,0.9\nother,NA\n", ",", 0),
    ],
)
def test_the_header_and_the_delimiter_are_found(text, delimiter, titles, wanted):
    layout = layout_of(text, wanted)
    assert (layout.header, layout.delimiter) == (["label", "score"], delimiter)
    assert len(layout.titles) == titles


@pytest.mark.parametrize(
    ("field", "escape"),
    [('"a ""b"", c"', '"'), (r'"a \"b\", c"', "\\"), ('"C:\\temp\\"', '"')],
)
def test_quotes_are_doubled_unless_only_backslashes_fit(field, escape):
    assert layout_of(f"note,score\n{field},1\n", set()).escape == escape


@pytest.mark.parametrize(
    ("values", "kind", "mark"),
    [
        (["7", "-12", "NA"], "whole", UNSETTLED),
        (["7", "007"], "text", UNSETTLED),
        (["0.75", "1.020"], "number", "."),
        (["0,75", "1.020"], "number", ","),
        (["1.020.300", "5"], "number", ","),
        (["980", "1.020"], "number", UNSETTLED),
        (["TRUE", "false", ""], "boolean", UNSETTLED),
        (["7", "8", "unknown"], "mixed", UNSETTLED),
        (["NA", ""], "empty", UNSETTLED),
        (["9" * 25], "text", UNSETTLED),
        (["2027-01-01"], "date", UNSETTLED),
        (["$3,643.22", "$7"], "money", "."),
        (["3.643,22 €", "7"], "money", ","),
    ],
)
def test_what_a_sample_tells_about_a_column(values, kind, mark):
    assert (kind_of(present(values)), decimal_mark_of(present(values))) == (kind, mark)
