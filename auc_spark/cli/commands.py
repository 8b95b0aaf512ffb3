"""One function for each command. It takes the flags and returns the exit code."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from auc_spark.api import evaluate_with
from auc_spark.cli import audit, job, printing, terminal
from auc_spark.cli.job import Delivery
from auc_spark.declare import several, text
from auc_spark.errors import OptionError
from auc_spark.inputs.expressions import given_columns
from auc_spark.inputs.failures import explained_failures
from auc_spark.inputs.names import Wanted
from auc_spark.inputs.source import Source, read_source
from auc_spark.inputs.sql import FILE_COLUMN
from auc_spark.options import Options
from auc_spark.ranking.row_ranks import with_average_rank
from auc_spark.results import load
from auc_spark.results.gates import Verdict, judge, read_gates, read_verdicts, with_gate_targets
from auc_spark.results.saving import check_output
from auc_spark.secrets import redact
from auc_spark.session import get_session
from auc_spark.verify import verify as check_result

DONE, MISMATCH, GATE_FAILED = 0, 1, 3


def run(flags: dict[str, Any]) -> int:
    given = job.settings(flags)
    source, delivery = Source.among(given), Delivery.among(given)
    gates = read_gates(given.get("gates", ()))
    options = with_gate_targets(Options.among(given), gates)
    with terminal.Progress() as progress:
        spark = progress.watch(_session(source, delivery.catalog))
        if delivery.output:
            check_output(spark, delivery.output, delivery.date, source.input, delivery.catalog)
        result = evaluate_with(read_source(spark, source, Wanted.by(options)), options)
        saved = None
        if delivery.output:
            progress.say("Saving")
            saved = result.save(
                delivery.output,
                date=delivery.date,
                gates=gates,
                catalog=delivery.catalog,
                run_id=delivery.run_id,
                source={name: given[name] for name in Source.names() if name in given},
            )
    verdicts = saved.verdicts if saved else judge(result, gates)
    terminal.say_run(result)
    printing.print_table(result, delivery.show, delivery.format)
    terminal.say_findings(result)
    code = _exit_code(verdicts)
    if saved:
        terminal.say(f"\nTables: {saved.folder}\nReport: {saved.report}")
    return code


def verify(flags: dict[str, Any]) -> int:
    from_saved = flags.pop("saved", False)
    given = job.settings(flags)
    source, delivery = Source.among(given), Delivery.among(given)
    if from_saved and not delivery.output:
        raise OptionError("--saved needs --output, the folder that holds the result.")
    result = load(delivery.output, delivery.date) if from_saved and delivery.output else None
    if result:
        result.info = replace(result.info, options=_unredacted(result.info.options, given))
    options = result.info.options if result else Options.among(given)
    with terminal.Progress() as progress:
        spark = progress.watch(_session(source))
        table = read_source(spark, source, Wanted.by(options))
        checks = check_result(table, result or evaluate_with(table, options))
    audit.print_checks(checks, options)
    return DONE if all(check.agrees for check in checks) else MISMATCH


def rank(flags: dict[str, Any]) -> int:
    folder, by, name = flags.pop("folder"), flags.pop("by", []), flags.pop("name", "rank")
    given = job.settings(flags)
    source, scores = Source.among(given), several(text)(given.get("scores", ()))
    if len(scores) != 1:
        raise OptionError("`rank` ranks one column: give --score once.")
    (score,) = scores
    wanted = Wanted([("scores", score)], **_expressions(given))
    with terminal.Progress() as progress:
        spark = progress.watch(_session(source))
        table, _ = given_columns(read_source(spark, source), wanted)
        ranked = with_average_rank(table, score, by, name=name)
        ours = [column for column in ranked.columns if column.startswith("__auc_")]
        with explained_failures():
            try:
                ranked.drop(FILE_COLUMN, *ours).write.parquet(folder)
            except AnalysisException as error:
                if "PATH_ALREADY_EXISTS" not in str(error):
                    raise
                raise OptionError(f"{folder} exists already. Give --output a new folder.") from None
    terminal.say(f"Ranks: {folder}")
    return DONE


def gate(flags: dict[str, Any]) -> int:
    delivery = Delivery.of(flags)
    verdicts = read_verdicts(flags["output"], delivery.date, delivery.run_id)
    if not verdicts:
        terminal.say("This run had no gates.")
    return _exit_code(verdicts)


def report(flags: dict[str, Any]) -> int:
    path = Path(flags.pop("to", "report.html"))
    result = load(flags["output"], Delivery.of(flags).date)
    try:
        result.to_html(path)
    except OSError as error:
        raise OptionError(f"Cannot write {path}: {error.strerror}.") from None
    print(path)
    return DONE


def _expressions(given: dict[str, Any]) -> dict[str, Any]:
    return Options.read({key: given.get(key) for key in ("derive", "where")})


def _unredacted(saved: Options, given: dict[str, Any]) -> Options:
    """`token = 'a'` is saved as `token = ***`, and then only the job has the SQL to run again."""
    job = Options(**_expressions(given))
    whole = {redact(sql): sql for sql in (job.where, *job.derive.values()) if sql}
    derive = {name: whole.get(sql, sql) for name, sql in saved.derive.items()}
    return replace(saved, where=saved.where and whole.get(saved.where, saved.where), derive=derive)


def _session(source: Source, catalog: str | None = None) -> SparkSession:
    return get_session(hive=bool(source.table or source.sql or catalog))


def _exit_code(verdicts: list[Verdict]) -> int:
    terminal.say_verdicts(verdicts)
    return DONE if all(verdict["passed"] for verdict in verdicts) else GATE_FAILED
