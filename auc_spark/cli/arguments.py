"""The flags, made from the declarations of the options."""

import argparse
import csv
import dataclasses
import difflib
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NoReturn

from auc_spark.cli.job import Delivery
from auc_spark.declare import OptionGroup, switch
from auc_spark.errors import did_you_mean
from auc_spark.inputs.source_options import Source
from auc_spark.options import Options
from auc_spark.secrets import redact
from auc_spark.version import VERSION

_EXIT_CODES = "Exit codes: 0 done, 1 unexpected failure, 2 bad options or input, 3 a gate failed."
_EXAMPLES = f"""examples:
  auc-spark run --input scores/ --label clicked --score v1 --score v2 \\
      --segment country --segment country,device --baseline v1 --output out
  auc-spark run --config conf/daily.toml --date 2027-01-01

{_EXIT_CODES}"""


# Glue passes these to every job, among many more of its own, which change with its releases.
_GLUE = {"--JOB_NAME", "--JOB_ID", "--JOB_RUN_ID"}
_GLUE_LIKE_OURS = {"--conf", "--class"}


class _Once(argparse.Action):
    """argparse would let the last value win."""

    def __call__(self, parser: Any, given: Any, value: Any, flag: str | None = None) -> None:
        if getattr(given, self.dest, value) != value:
            parser.error(f"{flag} is given twice, and takes one value. Give it once.")
        setattr(given, self.dest, value)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(
            **settings,
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        self.register("action", None, _Once)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {redact(message)}\nSee `{self.prog} --help`.\n")


def parse(argv: Sequence[str]) -> dict[str, Any]:
    """The command, and the flags that were given, by the names of their options."""
    parser = _Parser(
        prog="auc-spark",
        description="Exact AUC and ROC curves for every model and segment of a score table.",
        epilog=_EXAMPLES,
    )
    parser.add_argument("--version", action="version", version=f"auc-spark {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for add in (_add_run, _add_verify, _add_rank, _add_gate, _add_report):
        add(commands)

    given, unknown = parser.parse_known_args(argv)
    chosen = commands.choices[given.command]
    known = list(chosen._option_string_actions)
    if mistakes := _not_glues([word.partition("=")[0] for word in unknown], known):
        chosen.error(f"Unknown flag {mistakes[0]}.{did_you_mean(mistakes[0], known)}")
    return vars(given)


def _command(
    commands: Any, name: str, summary: str, takes: str = "[--config FILE] [FLAGS]"
) -> argparse.ArgumentParser:
    program = f"auc-spark {name}"
    return commands.add_parser(
        name, help=summary, description=summary, usage=f"{program} {takes}", prog=program
    )


def _add_run(commands: Any) -> None:
    run = _command(commands, "run", "compute the result tables, print one, and save them")
    run.epilog = _EXAMPLES
    _add_job_flags(run, Options.names(), Delivery.names())
    dates = run.add_argument_group("several dates, each as --date would run it")
    dates.add_argument("--from", metavar="YYYY-MM-DD", help="the first")
    dates.add_argument("--to", metavar="YYYY-MM-DD", help="the last")


def _add_verify(commands: Any) -> None:
    summary = "recompute every AUC from row ranks and from pairs; exit 1 on a mismatch"
    verify = _command(commands, "verify", summary)
    verify.add_argument(
        "--saved", action="store_true", help="check the result saved in --output, not a new one"
    )
    _add_job_flags(verify, Options.names(), ["date", "output"])


def _add_rank(commands: Any) -> None:
    summary = "write the table to Parquet with each row's global average rank"
    rank = _command(commands, "rank", summary)
    _add_job_flags(rank, ["scores", "derive", "where"], ["date"])
    rank.add_argument("--by", action="append", metavar="COLUMN", help="rank within these groups")
    rank.add_argument("--name", metavar="COLUMN", help="name of the new column (default: rank)")
    rank.add_argument(
        "--output", dest="folder", metavar="FOLDER", required=True, help="a new folder"
    )


def _add_gate(commands: Any) -> None:
    summary = "print a saved result's gate verdicts; exit 3 if one failed"
    gate = _command(commands, "gate", summary, "OUT [FLAGS]")
    _add_saved_flags(gate, ["date", "run_id"])
    gate.add_argument(
        "--format", dest="form", choices=["text", "json"], help="json prints them for a program"
    )


def _add_report(commands: Any) -> None:
    report = _command(commands, "report", "build the HTML report of a saved result", "OUT [FLAGS]")
    _add_saved_flags(report, ["date"])
    report.add_argument(
        "--to", dest="file", metavar="FILE", help="where to write it (default: report.html)"
    )


def _not_glues(unknown: list[str], known: list[str]) -> list[str]:
    """Under Glue, only what looks like one of our flags misspelled is a mistake."""
    if _GLUE.isdisjoint(unknown):
        return unknown
    flags = (word for word in unknown if word.startswith("--") and word not in _GLUE_LIKE_OURS)
    return [flag for flag in flags if difflib.get_close_matches(flag, known, cutoff=0.8)]


def _add_job_flags(
    parser: argparse.ArgumentParser, options: Collection[str], delivery: Collection[str]
) -> None:
    parser.add_argument("--config", metavar="FILE", help="TOML job file; flags override its keys")
    _add_flags(parser, "the score table", Source, Source.names())
    _add_flags(parser, "what to compute", Options, options)
    _add_flags(parser, "the result", Delivery, delivery)


def _add_saved_flags(parser: argparse.ArgumentParser, delivery: Collection[str]) -> None:
    parser.add_argument("output", metavar="OUT", help="the folder that `run` saved to")
    _add_flags(parser, "which result", Delivery, delivery)


def _add_flags(
    parser: argparse.ArgumentParser, title: str, group: type[OptionGroup], names: Collection[str]
) -> None:
    section = parser.add_argument_group(title)
    defaults = group()
    for field in dataclasses.fields(group):
        if field.name not in names:
            continue
        declared = field.metadata
        # `--replace` alone means `--replace true`.
        bare: dict[str, Any] = {"nargs": "?", "const": "true"} if declared["read"] is switch else {}
        section.add_argument(
            "--" + (declared["flag"] or field.name).replace("_", "-"),
            dest=field.name,
            action="append" if declared["flag"] else _Once,
            **bare,
            type=_cross if field.name == "segments" else str,
            metavar=declared["value"] or "VALUE",
            help=_help(declared, getattr(defaults, field.name)),
        )


def _help(declared: Mapping[str, Any], default: Any) -> str:
    notes = ["repeatable"] if declared["flag"] else []
    if default:
        values = default if isinstance(default, tuple) else [default]
        notes.append(f"default: {' '.join(map(str, values)).lower()}")
    text = declared["help"].replace("%", "%%")
    return f"{text} ({'; '.join(notes)})" if notes else text


def _cross(columns: str) -> list[str]:
    """`country,device`, with double quotes round a name that holds a comma."""
    return next(csv.reader([columns], skipinitialspace=True), [])
