"""The help of `run`: examples and the few common flags, with the others by name only."""

import argparse
import textwrap
from typing import Any

EXAMPLES = """\
examples:
  auc-spark run scores.csv                     names the likely label and scores
  auc-spark run scores.csv --label clicked --score v1 --output report.html
  auc-spark run scores/ --label clicked --score v1,v2 --baseline v1 \\
      --segment country --segment country,device --output out
  auc-spark show out comparisons
  auc-spark export out --to result.xlsx
  auc-spark run --config daily.toml --date 2027-01-01

exit codes: 0 done, 1 unexpected failure, 2 bad options or input, 3 a gate failed"""

_COMMON_FLAGS = """\
common flags:
  --label COLUMN       the true class
  --positive VALUE     the positive class, unless labels are 0/1 or true/false
  --score A[,B]        the column of each model's scores
  --segment A[,B]      a column to segment by, or columns to cross; repeatable
  --band COLUMN=N      segment by a number, in about N bands
  --baseline MODEL     compare the other models with this one
  --threshold SCORE    what flagging from this score catches; repeatable
  --where SQL          keep the rows that meet this condition
  --output PLACE       a folder for all tables, or a file such as report.html
  --config FILE        a TOML job file, which --save-config FILE writes"""


class ShortHelp(argparse.Action):
    """A `--help` that fits a screen."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        described = {"-h", "--help", "--help-all", *_COMMON_FLAGS.split()}
        others = " ".join(flag for flag in parser._option_string_actions if flag not in described)
        print(f"usage: {parser.usage}", EXAMPLES, _COMMON_FLAGS, sep="\n\n")
        print("\nmore flags, which --help-all describes:")
        print(textwrap.indent(textwrap.fill(others, 78, break_on_hyphens=False), "  "))
        parser.exit()
