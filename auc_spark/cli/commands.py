"""One function for each command. It takes the flags and returns the exit code.

Each imports Spark only if it needs it, which those that read a saved result do not.
"""

import sys
from dataclasses import replace
from typing import Any

from auc_spark.cli import dates, job, printing, summary, terminal
from auc_spark.cli.exits import DONE, FAILED
from auc_spark.cli.job import Delivery
from auc_spark.cli.running import run, verdict_code
from auc_spark.errors import OptionError
from auc_spark.inputs.source_options import Source
from auc_spark.options import Options
from auc_spark.options.declare import several, text
from auc_spark.results import load
from auc_spark.results.exports import files
from auc_spark.results.manifest import encode
from auc_spark.results.verdicts import read_verdicts
from auc_spark.secrets import HIDDEN, without_named_secrets

__all__ = ["export", "gate", "rank", "report", "run", "show", "verify"]


def verify(flags: dict[str, Any]) -> int:
    from auc_spark.api.evaluation import evaluate_with
    from auc_spark.cli import audit
    from auc_spark.verify import verify as check_result

    from_saved = flags.pop("saved", False)
    given = dates.filled(job.merged(flags))
    source = Source.among(given)
    delivery = Delivery.among(given)
    if from_saved and not delivery.output:
        raise OptionError("--saved needs --output, the folder that holds the result.")
    result = load(delivery.output, delivery.date) if from_saved and delivery.output else None
    options = _with_secrets(result.info.options, given) if result else Options.among(given)
    with terminal.Progress() as progress:
        progress.say("Ranking")
        result = result or evaluate_with(source, options)
        result.info = replace(result.info, options=options.on_evaluated_rows())
        audits = check_result(source, result)
    audit.print_audits(audits, options)
    return DONE if all(each.agrees for each in audits) else FAILED


def rank(flags: dict[str, Any]) -> int:
    from pyspark.errors import AnalysisException

    from auc_spark import with_average_rank
    from auc_spark.inputs.spark.failures import explained_failures
    from auc_spark.inputs.spark.ranked import table_to_rank

    folder = flags.pop("folder")
    by = flags.pop("by", [])
    name = flags.pop("name", "rank")
    given = dates.filled(job.merged(flags))
    source = Source.among(given)
    scores = several(text)(given.get("scores", ()))
    if len(scores) != 1:
        raise OptionError("`rank` ranks one column: give --score once.")
    (score,) = scores
    chosen = Options(**Options.read({key: given.get(key) for key in ("derive", "where")}))
    with terminal.Progress() as progress:
        table = table_to_rank(source, chosen.derive, chosen.where)
        progress.say("Ranking")
        ranked = with_average_rank(table, score, by, name=name)
        with explained_failures():
            try:
                ranked.write.parquet(folder)
            except AnalysisException as error:
                if "PATH_ALREADY_EXISTS" not in str(error):
                    raise
                raise OptionError(f"{folder} exists already. Give --output a new folder.") from None
    terminal.say(f"Ranks: {folder}")
    return DONE


def gate(flags: dict[str, Any]) -> int:
    as_json = flags.pop("form", "text") == "json"
    delivery = Delivery.of(flags)
    verdicts = read_verdicts(flags["output"], delivery.date, delivery.run_id)
    if as_json:
        sys.stdout.write(encode(verdicts).decode())
    elif verdicts:
        summary.say_verdicts(verdicts)
    else:
        terminal.say("This run had no gates.")
    return verdict_code(verdicts)


def show(flags: dict[str, Any]) -> int:
    delivery = Delivery.of(flags)
    result = load(flags["output"], delivery.date)
    delivery.check_table({name: table.schema.names for name, table in result.held.items()})
    if delivery.show or delivery.columns or delivery.format != "table":
        printing.print_table(result, delivery)
        return DONE
    summary.say_run(result)
    printing.print_table(result, delivery)
    summary.say_conclusions(result)
    terminal.say(f"\nTables: {', '.join(result.held)}")
    return DONE


def export(flags: dict[str, Any]) -> int:
    file = flags.pop("file")
    files.form_of(file)
    delivery = Delivery.of(flags)
    result = load(flags["output"], delivery.date)
    files.refuse_to_replace_input(file, result.info.source, result.info.options)
    files.export(result, file, delivery.show)
    print(file)
    return DONE


def report(flags: dict[str, Any]) -> int:
    file = flags.pop("file", "report.html")
    files.write_file(file, load(flags["output"], Delivery.of(flags).date).to_html().encode())
    print(file)
    return DONE


def _with_secrets(saved: Options, given: dict[str, Any]) -> Options:
    """`token = 'a'` is saved as `token = ***`, and then only the job has the SQL to run again."""
    whole: dict[str, Any] = {}
    for name in ("derive", "where", "only", "reference_where"):
        if HIDDEN in str(value := getattr(saved, name)):
            whole[name] = Options.read({name: given.get(name)}).get(name)
            if without_named_secrets(whole[name]) != value:
                raise OptionError(f"`{name}` was saved as {value}, so give it again, in full.")
    return replace(saved, **whole)
