"""The flags, made from the declarations of the options."""

import argparse
import csv
import dataclasses
import difflib
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NoReturn

from auc_spark.cli import usage
from auc_spark.cli.job import Delivery
from auc_spark.errors import did_you_mean
from auc_spark.inputs.source_options import Source
from auc_spark.options import Options
from auc_spark.options.declare import OptionGroup, switch
from auc_spark.results.exports.files import FORMS
from auc_spark.secrets import redact
from auc_spark.version import VERSION

# Glue passes these to every job, among many more of its own, which change with its releases.
_GLUE = {"--JOB_NAME", "--JOB_ID", "--JOB_RUN_ID"}
_GLUE_LIKE_OURS = {"--conf", "--class"}
# One flag of these may list several names. Numbers are never split, since 2,500 is one number.
_LISTS_OF_NAMES = {
    *("label", "scores", "lower_is_positive", "probabilities"),
    *("protected", "explore", "keep", "columns"),
}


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
        epilog=usage.EXAMPLES,
    )
    parser.add_argument("--version", action="version", version=f"auc-spark {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for add in (_add_run, _add_show, _add_export, _add_report, _add_gate, _add_verify, _add_rank):
        add(commands)

    found, unknown = parser.parse_known_args(argv or ["--help"])
    given = vars(found)
    chosen = commands.choices[found.command]
    known = list(chosen._option_string_actions)
    names = [word.partition("=")[0] for word in unknown]
    if not _GLUE.isdisjoint(names):
        mistakes, unknown = _misspelled(names, known), []
    else:
        mistakes = [name for name in names if name.startswith("-")]
    if mistakes:
        chosen.error(f"Unknown flag {mistakes[0]}.{did_you_mean(mistakes[0], known)}")
    if found.command == "run":
        given["typed"] = list(argv)
    return given | _files(chosen, unknown, given, argv)


def _files(
    parser: argparse.ArgumentParser, words: list[str], given: Mapping[str, Any], argv: Sequence[str]
) -> dict[str, Any]:
    """The words that follow no flag are the input, or else the job file.

    They are not declared to argparse, which would take the values of Glue's flags for them.
    """
    if not words:
        return {}
    is_job_file = len(words) == 1 and words[0].lower().endswith(".toml")
    rivals = {"config"} if is_job_file else {"input", "table", "sql"}
    # Words in two places mean that a flag was given several values, as in `--segment a b`.
    are_together = any(list(argv[at : at + len(words)]) == words for at in range(len(argv)))
    if "--config" not in parser._option_string_actions or rivals & given.keys() or not are_together:
        parser.error(f"{words[-1]!r} follows no flag. For several values, repeat the flag.")
    return {"config": words[0]} if is_job_file else {"input": words}


def _misspelled(unknown: list[str], known: list[str]) -> list[str]:
    """Under Glue, only what looks like one of our flags is a mistake."""
    flags = (word for word in unknown if word.startswith("--") and word not in _GLUE_LIKE_OURS)
    return [flag for flag in flags if difflib.get_close_matches(flag, known, cutoff=0.8)]


def _command(
    commands: Any, name: str, summary: str, takes: str, **settings: Any
) -> argparse.ArgumentParser:
    program = f"auc-spark {name}"
    return commands.add_parser(
        name,
        help=summary,
        description=summary,
        usage=f"{program} {takes}",
        prog=program,
        **settings,
    )


def _add_run(commands: Any) -> None:
    summary = "compute the result tables, print a summary, and save them"
    run = _command(commands, "run", summary, "[FILE] [FLAGS]", add_help=False)
    run.description = usage.EXAMPLES
    run.add_argument("-h", "--help", action=usage.ShortHelp, nargs=0, help="the common flags")
    run.add_argument("--help-all", action="help", help="this list")
    _add_job_flags(run, Options.names(), Delivery.names())
    run.add_argument("--save-config", metavar="FILE", help="write these flags as a job file")
    dates = run.add_argument_group("several dates, each as --date would run it")
    dates.add_argument("--from", metavar="YYYY-MM-DD", help="the first")
    dates.add_argument("--to", metavar="YYYY-MM-DD", help="the last")


def _add_show(commands: Any) -> None:
    summary = "print a saved result's summary, or one of its tables"
    show = _command(commands, "show", summary, "OUT [TABLE] [FLAGS]")
    _add_saved_flags(show, ["date", "format", "columns"])
    show.add_argument("show", metavar="TABLE", nargs="?", help="such as metrics or comparisons")


def _add_export(commands: Any) -> None:
    summary = "write a saved result as a workbook, a Markdown summary or a page"
    export = _command(commands, "export", summary, "OUT --to FILE [FLAGS]")
    _add_saved_flags(export, ["date"])
    export.add_argument(
        "--to", dest="file", metavar="FILE", required=True, help=f"ends in {', '.join(FORMS)}"
    )
    export.add_argument(
        "--table", dest="show", metavar="TABLE", help="for .csv and .json (default: metrics)"
    )


def _add_verify(commands: Any) -> None:
    summary = "recompute every AUC from row ranks and from pairs; exit 1 on a mismatch"
    verify = _command(commands, "verify", summary, "[FILE] [FLAGS]")
    verify.add_argument(
        "--saved", action="store_true", help="check the result saved in --output, not a new one"
    )
    _add_job_flags(verify, Options.names(), ["date", "output"])


def _add_rank(commands: Any) -> None:
    summary = "write the table to Parquet with each row's global average rank"
    rank = _command(commands, "rank", summary, "[FILE] --score COLUMN --output FOLDER")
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


def _add_job_flags(
    parser: argparse.ArgumentParser, options: Collection[str], delivery: Collection[str]
) -> None:
    parser.add_argument("--config", metavar="FILE", help="TOML job file; flags override its keys")
    _add_flags(parser, "the score table", Source, Source.names())
    _add_flags(parser, "what to compute", Options, options)
    _add_flags(parser, "the result", Delivery, delivery)


def _add_saved_flags(parser: argparse.ArgumentParser, delivery: Collection[str]) -> None:
    parser.add_argument("output", metavar="OUT", help="the folder that `run` saved to")
    _add_flags(parser, "the result", Delivery, delivery)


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
        lists_names = field.name in _LISTS_OF_NAMES
        section.add_argument(
            "--" + (declared["flag"] or field.name).replace("_", "-"),
            dest=field.name,
            action="extend" if lists_names else "append" if declared["flag"] else _Once,
            **bare,
            type=_names if lists_names else _split if field.name == "segments" else str,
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


def _names(value: str) -> list[str]:
    """`v1,v2` is two names. The commas of `lda=VF,F,M` belong to that one model."""
    return [value] if "=" in value or "," not in value else _split(value)


def _split(columns: str) -> list[str]:
    """`country,device`, with double quotes round a name that holds a comma."""
    return next(csv.reader([columns], skipinitialspace=True), [])
