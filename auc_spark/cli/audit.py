"""Prints what `verify` found and, for a tiny table, the working."""

from fractions import Fraction

from auc_spark.cli import terminal
from auc_spark.cli.printing import print_grid
from auc_spark.options import Options
from auc_spark.verify.audit import Audit


def print_audits(audits: list[Audit], options: Options) -> None:
    for audit in audits:
        if audit.rows and audit.from_ranks is not None:
            _print_working(audit, options)
    header = ["segment", "model", "reported", "from ranks", "from pairs", "verdict"]
    print_grid(header, map(_cells, audits), left=[True] * len(header))
    wrong = sum(not audit.agrees for audit in audits)
    if wrong:
        terminal.say_error(f"{wrong:,} of {len(audits):,} AUCs do not match.")
    else:
        paired = sum(audit.from_pairs is not None for audit in audits)
        terminal.say(
            f"All {len(audits):,} AUCs match their row ranks, and {paired:,} their pairs too."
        )


def _cells(audit: Audit) -> list[str]:
    aucs = (audit.reported, audit.from_ranks, audit.from_pairs)
    figures = ["-" if auc is None else repr(auc) for auc in aucs]
    return [audit.segment, audit.model, *figures, "ok" if audit.agrees else "MISMATCH"]


def _print_working(audit: Audit, options: Options) -> None:
    sign = -1 if audit.model in options.lower_is_positive else 1
    header = ["score", "class", "rank"]
    if options.weight or options.count:
        header.append("counts as")
    rows = []
    for score, positive, mass, rank in audit.rows:
        # Adding 0.0 turns -0.0 into 0.0.
        given = repr(sign * score + 0.0)
        cells = [given, "positive" if positive else "negative", _plain(rank), _plain(mass)]
        rows.append(cells[: len(header)])
    print(f"{terminal.printable(audit.model)}, ranked from the least positive score:", flush=True)
    print_grid(header, rows, left=[name == "class" for name in header])
    m, n, rank_sum = map(_plain, (audit.positives, audit.negatives, audit.rank_sum))
    concordant, tied = _plain(audit.concordant or 0), _plain(audit.tied or 0)
    least_sum = _plain(audit.positives * (audit.positives + 1) / 2)
    pairs = _plain(audit.positives * audit.negatives)
    print(
        f"M = {m} positives, N = {n} negatives, rank sum of the positives = {rank_sum}\n"
        "AUC = (rank sum - M(M+1)/2) / (MN)"
        f" = ({rank_sum} - {least_sum}) / ({m} x {n}) = {audit.from_ranks!r}\n"
        f"Of {pairs} pairs, {concordant} are concordant and {tied} tied\n"
        "AUC = (concordant + tied/2) / (MN)"
        f" = ({concordant} + {tied}/2) / ({m} x {n}) = {audit.from_pairs!r}\n",
        flush=True,
    )


def _plain(number: Fraction | float) -> str:
    return str(int(number)) if number == int(number) else repr(float(number))
