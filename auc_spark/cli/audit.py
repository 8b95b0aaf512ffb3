"""Prints what `verify` found and, for a tiny table, the working."""

from fractions import Fraction

from auc_spark.cli import terminal
from auc_spark.cli.printing import print_grid
from auc_spark.options import Options
from auc_spark.verify import Check


def print_checks(checks: list[Check], options: Options) -> None:
    for check in checks:
        if check.rows and check.from_ranks is not None:
            _print_working(check, options)
    header = ["segment", "model", "reported", "from ranks", "from pairs", "verdict"]
    print_grid(header, map(_cells, checks), left=[True] * len(header))
    wrong = sum(not check.agrees for check in checks)
    if wrong:
        terminal.say_error(f"{wrong:,} of {len(checks):,} AUCs do not match.")
    else:
        paired = sum(check.from_pairs is not None for check in checks)
        terminal.say(
            f"All {len(checks):,} AUCs match their row ranks, and {paired:,} their pairs too."
        )


def _cells(check: Check) -> list[str]:
    aucs = (check.reported, check.from_ranks, check.from_pairs)
    figures = ["-" if auc is None else repr(auc) for auc in aucs]
    return [check.segment, check.model, *figures, "ok" if check.agrees else "MISMATCH"]


def _print_working(check: Check, options: Options) -> None:
    sign = -1 if check.model in options.lower_is_positive else 1
    header = ["score", "class", "rank"]
    if options.weight or options.count:
        header.append("counts as")
    rows = []
    for score, positive, mass, rank in check.rows:
        # Adding 0.0 turns -0.0 into 0.0.
        given = repr(sign * score + 0.0)
        cells = [given, "positive" if positive else "negative", _plain(rank), _plain(mass)]
        rows.append(cells[: len(header)])
    print(f"{terminal.printable(check.model)}, ranked from the least positive score:", flush=True)
    print_grid(header, rows, left=[name == "class" for name in header])
    m, n, rank_sum = map(_plain, (check.positives, check.negatives, check.rank_sum))
    concordant, tied = _plain(check.concordant or 0), _plain(check.tied or 0)
    least_sum = _plain(check.positives * (check.positives + 1) / 2)
    pairs = _plain(check.positives * check.negatives)
    print(
        f"M = {m} positives, N = {n} negatives, rank sum of the positives = {rank_sum}\n"
        "AUC = (rank sum - M(M+1)/2) / (MN)"
        f" = ({rank_sum} - {least_sum}) / ({m} x {n}) = {check.from_ranks!r}\n"
        f"Of {pairs} pairs, {concordant} are concordant and {tied} tied\n"
        "AUC = (concordant + tied/2) / (MN)"
        f" = ({concordant} + {tied}/2) / ({m} x {n}) = {check.from_pairs!r}\n",
        flush=True,
    )


def _plain(number: Fraction | float) -> str:
    return str(int(number)) if number == int(number) else repr(float(number))
