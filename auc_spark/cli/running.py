"""`auc-spark run`, for one date or a range of them."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from auc_spark.cli import job, printing, terminal
from auc_spark.cli.exits import DONE, GATE_FAILED, attempt, gravest
from auc_spark.cli.job import Delivery
from auc_spark.inputs.source_options import Source
from auc_spark.options import Options
from auc_spark.results import Result
from auc_spark.results.destination import Destination
from auc_spark.results.gates import Gate, Verdict, judge, read_gates, with_gate_targets
from auc_spark.results.identity import Job
from auc_spark.results.page import Context
from auc_spark.results.past import stack, with_date
from auc_spark.schema import table_schemas
from auc_spark.session import get_session


def run(flags: dict[str, Any]) -> int:
    given = job.merged(flags)
    dates = job.date_range(given)
    if not dates:
        return _run_date(job.with_dates_filled(given))
    jobs = {date: job.with_dates_filled(given | {"date": date}) for date in dates}
    # A mistake in the options is the same on every date, so it is said once.
    _, _, delivery, _ = _checked(jobs[dates[0]])
    printed: list[Result] | None = None if delivery.format == "table" else []
    codes: dict[str, int] = {}
    for date, settings in jobs.items():
        terminal.say("", mark=f"\n{date}" if codes else date)
        codes[date] = attempt(partial(_run_date, settings, printed))
    if printed:
        name = delivery.show or "metrics"
        table = stack([result.to_arrow(name) for result in printed])
        printing.print_table(Result(None, {name: table}, printed[0].info), name, delivery.format)
    terminal.say_dates(codes)
    return gravest(codes.values())


def verdict_code(verdicts: list[Verdict]) -> int:
    return DONE if all(verdict["passed"] for verdict in verdicts) else GATE_FAILED


def _checked(given: Mapping[str, Any]) -> tuple[Source, Options, Delivery, tuple[Gate, ...]]:
    source = Source.among(given)
    delivery = Delivery.among(given)
    gates = read_gates(given.get("gates", ()))
    options = with_gate_targets(Options.among(given), gates)
    delivery.check_against(options)
    return source, options, delivery, gates


def _check_destination(output: str, delivery: Delivery, source: Source, options: Options) -> None:
    # Reaching the folder may start Spark, and Hive cannot be turned on later.
    spark = get_session(hive=True) if source.table or source.sql else None
    place = Destination.of(output, delivery.date, delivery.catalog, delivery.replace, spark)
    known = None if options.model else Job.of(vars(options), options.scores, source=vars(source))
    place.check(known, source.input, table_schemas(options))


def _run_date(given: Mapping[str, Any], printed: list[Result] | None = None) -> int:
    """With `printed`, the table to print is added to it, so that all dates make one document."""
    # Imported here, so that `gate` and `report` do not wait for the engine.
    from auc_spark.api import evaluate_with

    source, options, delivery, gates = _checked(given)
    with terminal.Progress() as progress:
        if delivery.output:
            _check_destination(delivery.output, delivery, source, options)
        progress.say("Ranking")
        result = evaluate_with(source, options, needs_spark=bool(delivery.catalog))
        saved = None
        if delivery.output:
            progress.say("Saving")
            saved = result.save(
                delivery.output,
                date=delivery.date,
                gates=gates,
                catalog=delivery.catalog,
                run_id=delivery.run_id,
                replace=delivery.replace,
            )
    verdicts = saved.verdicts if saved else judge(result, gates)
    # With its verdicts, so that a segment that fails a gate needs attention here too.
    shown = Result(result.session, result.held, result.info, context=Context(verdicts=verdicts))
    terminal.say_run(result)
    if printed is None:
        printing.print_table(shown, delivery.show, delivery.format)
    else:
        name = delivery.show or "metrics"
        dated = with_date(result.to_arrow(name), delivery.date)
        printed.append(Result(None, {name: dated}, result.info))
    terminal.say_findings(shown)
    terminal.say_verdicts(verdicts)
    if saved:
        terminal.say(f"\nTables: {saved.folder}\nReport: {saved.report}")
    result.unpersist()
    return verdict_code(verdicts)
