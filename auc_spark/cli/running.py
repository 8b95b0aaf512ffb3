"""`auc-spark run`, for one date or a range of them."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import pyarrow as pa

from auc_spark.analyzers.schema import table_schemas
from auc_spark.cli import dates, job, job_file, printing, summary, terminal
from auc_spark.cli.exits import DONE, GATE_FAILED, attempt, gravest
from auc_spark.cli.job import Delivery
from auc_spark.errors import OptionError
from auc_spark.gates import Gate, Verdict, judge, read_gates, with_gate_targets
from auc_spark.inputs.source_options import Source
from auc_spark.options import Options
from auc_spark.results import Result
from auc_spark.results.destination import Destination
from auc_spark.results.exports import files
from auc_spark.results.page import SavedAs
from auc_spark.results.past import stack, with_date
from auc_spark.spark.session import get_session


@dataclass(frozen=True)
class _Request:
    """The job of one date, checked before anything is read."""

    source: Source
    options: Options
    delivery: Delivery
    gates: tuple[Gate, ...]

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        gates = read_gates(given.get("gates", ()))
        options = with_gate_targets(Options.among(given), gates)
        request = cls(Source.among(given), options, Delivery.among(given), gates)
        request.delivery.check_table(
            {name: table.names for name, table in table_schemas(options).items()}
        )
        if file := request.delivery.file:
            files.refuse_to_replace_input(file, vars(request.source), options)
        return request


def run(flags: dict[str, Any]) -> int:
    typed = flags.pop("typed")
    new_job_file = flags.pop("save_config", None)
    given = job.merged(flags)
    days = dates.date_range(given)
    first = dates.filled(given | {"date": days[0]} if days else given)
    _refuse_without_label_or_score(first, typed)
    # A mistake in the options is the same on every date, so it is said once.
    request = _Request.of(first)
    content = job_file.content_for(new_job_file, given) if new_job_file else b""
    code = _run_range(given, days, request.delivery) if days else _run_date(request)
    # Only a job that ran is written, so that a misspelled column leaves no file in the way.
    if new_job_file and code in (DONE, GATE_FAILED):
        files.write_file(new_job_file, content)
        again = ["auc-spark", "run", "--config", new_job_file]
        again += ["--date", "YYYY-MM-DD"] if request.delivery.date else []
        terminal.say(f"Job file: {new_job_file}. To run it: {shlex.join(again)}")
    return code


def verdict_code(verdicts: Sequence[Verdict]) -> int:
    return DONE if all(verdict["passed"] for verdict in verdicts) else GATE_FAILED


def _refuse_without_label_or_score(given: Mapping[str, Any], typed: Sequence[str]) -> None:
    if not any(map(given.get, Source.names())):
        raise OptionError(
            "Say where the scores are: `auc-spark run FILE`, or `input`, `table` or `sql`."
        )
    has_label = given.get("label") or given.get("positive_count")
    if has_label and given.get("scores"):
        return
    # Imported here, so that the commands that read a saved result do not wait for the readers.
    from auc_spark.cli.likely_columns import command_to_try

    missing = {
        "the label (--label)": not has_label,
        "the scores (--score)": not given.get("scores"),
    }
    message = f"Name {' and '.join(filter(missing.get, missing))}."
    if advice := command_to_try(given, typed):
        message += f"\n{advice}"
    raise OptionError(message)


def _run_range(given: Mapping[str, Any], days: Sequence[str], delivery: Delivery) -> int:
    if delivery.file:
        raise OptionError("A range of dates needs a folder as `output`, since a file holds one.")
    tables: list[pa.Table] | None = None if delivery.format == "table" else []

    def run_day(day: str) -> int:
        return _run_date(_Request.of(dates.filled({**given, "date": day})), tables)

    codes: dict[str, int] = {}
    for day in days:
        terminal.say("", mark=f"\n{day}" if codes else day)
        codes[day] = attempt(partial(run_day, day))
    if tables:
        printing.print_whole(stack(tables), delivery.format)
    summary.say_dates(codes)
    return gravest(codes.values())


def _run_date(request: _Request, to_print: list[pa.Table] | None = None) -> int:
    """With `to_print`, the table is added to it, so that all dates make one document."""
    delivery = request.delivery
    with terminal.Progress() as progress:
        place = _checked_destination(request)
        progress.say("Ranking")
        result = _evaluate(request, place)
        saved = None
        if delivery.folder:
            progress.say("Saving")
            saved = result.save(
                delivery.folder,
                date=delivery.date,
                gates=request.gates,
                catalog=delivery.catalog,
                run_id=delivery.run_id,
                replace=delivery.replace,
            )
        # With its verdicts and its earlier dates, the terminal says what the saved report says.
        context = (
            saved.context if saved else SavedAs(None, delivery.date, judge(result, request.gates))
        )
        judged = Result(result.session, result.held, result.info, context=context)
        if delivery.file:
            files.export(judged, delivery.file, delivery.show, delivery.columns)
    summary.say_run(judged)
    if to_print is None:
        printing.print_table(judged, delivery)
    else:
        to_print.append(with_date(printing.chosen_table(judged, delivery), delivery.date))
    summary.say_conclusions(judged)
    if saved:
        terminal.say(f"\nTables: {saved.folder}\nReport: {saved.report}")
    elif delivery.file:
        terminal.say(f"\nWritten: {files.local_file(delivery.file).absolute()}")
    result.unpersist()
    return verdict_code(context.verdicts)


def _checked_destination(request: _Request) -> Destination | None:
    source, options, delivery = request.source, request.options, request.delivery
    if not delivery.folder:
        return None
    # Reaching the folder may start Spark, and Hive cannot be turned on later.
    spark = get_session(hive=True) if source.table or source.sql or options.label_table else None
    place = Destination.of(
        delivery.folder, delivery.date, delivery.catalog, delivery.replace, spark
    )
    place.check_plan(options, vars(source))
    return place


def _evaluate(request: _Request, place: Destination | None) -> Result:
    # Imported here, so that the commands that read a saved result do not wait for the engine.
    from auc_spark.api.evaluation import evaluate_with

    options = _with_saved_bands(request, place) if place else request.options
    return evaluate_with(request.source, options, needs_spark=bool(request.delivery.catalog))


def _with_saved_bands(request: _Request, place: Destination) -> Options:
    """A number of bands takes the edges of the job's other dates, so that their segments match."""
    given = request.options
    counted = [column for column, cuts in given.bands.items() if isinstance(cuts, int)]
    other = counted and not given.reference and place.latest_of_job(given, vars(request.source))
    if not other:
        return given
    date, theirs = other
    options = given.with_bands_of(theirs)
    for column in counted:
        if isinstance(edges := options.bands[column], tuple):
            listed = ", ".join(f"{edge:.15g}" for edge in edges)
            terminal.say(f"{column} is cut at {listed}, as on {date}. To change that, give edges.")
    return options
