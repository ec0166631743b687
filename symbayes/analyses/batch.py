"""One command for each row of a table."""

from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count, islice
from typing import Any, TypeVar

from flint import fmpq

from symbayes import progress
from symbayes.analyses import workers
from symbayes.analyses.answer import digits_of
from symbayes.analyses.proportions import MAX_GROUPS
from symbayes.analyses.shapes import Results, fill, row_of
from symbayes.analyses.template import PAIRS, Template, chosen
from symbayes.errors import InputError, excerpt, suggestion
from symbayes.evaluate.evaluator import Engine
from symbayes.processes import FORKS, cores
from symbayes.read.cells import Convention, Malformed, is_number
from symbayes.read.grids import Row
from symbayes.read.numbers import choice
from symbayes.read.records import Source, open_source
from symbayes.read.tables import Sheet
from symbayes.report import Cell, Check, Report, Table

T = TypeVar("T")

FAST_DIGITS, MOST_FAST_DIGITS = 8, 10
PROBED_ROWS = 200  # are tried for one that shows which quantities there are
CHUNK_CELLS = 80_000


@dataclass(frozen=True)
class Job:
    """All that a worker needs to answer rows."""

    template: Template
    convention: Convention
    columns: Mapping[str, int]  # where each slot's value is
    numbers: Collection[str]  # the slots that take nothing else
    names: tuple[str, ...] = ()
    digits: int = 15
    fast: bool = False
    engine: Engine = "auto"

    def run(self, finish: Callable[[list[Row], Results], T], rows: list[Row]) -> tuple[T, "Outcome"]:
        results = Results.blank(self.names, self.digits, len(rows))
        fill(results, self.template, self.values(rows, results), self.fast, self.engine)
        results.errors[:] = [error and self._by_column(error) for error in results.errors]
        failed = [(row, error) for (row, _), error in zip(rows, results.errors, strict=True) if error]
        return finish(rows, results), Outcome(
            len(rows), len(failed), failed[0] if failed else None, results.exit_status
        )

    def _by_column(self, error: str) -> str:
        """A command blames an option, where a column gave the value."""
        option, _, cause = error.partition(": ")
        name = option.removeprefix("--").replace("-", "_")
        return f"column {name}: {cause}" if option.startswith("--") and name in self.columns else error

    def values(self, rows: list[Row], results: Results) -> dict[str, list[Any]]:
        """The slots' values. A row with a cell that cannot be read gets its error."""
        return {name: self._column(name, rows, results) for name in self.columns}

    def _column(self, name: str, rows: list[Row], results: Results) -> list[Any]:
        at, is_text = self.columns[name], self.template.takes_text(name)
        cells = [cells[at] for _, cells in rows]
        if not is_text and {*map(type, cells)} == {str}:
            with suppress(InputError):  # The usual column has no fault, and each spelling is read once.
                known = {cell: self.convention.number(cell, 0, at) for cell in {*cells}}
                return [*map(known.__getitem__, cells)]
        values = []
        for i, (row, _) in enumerate(rows):
            try:
                read = (
                    self.convention.label(cells[i], row, at) if is_text else self._number(name, cells[i], row)
                )
            except InputError as error:
                results.fail(i, str(error))
                read = fmpq(0)
            values.append(read)
        return values

    def _number(self, name: str, cell: str, row: int) -> fmpq | str:
        try:
            return self.convention.number(cell, row, self.columns[name])
        except InputError:
            if name in self.numbers or not cell or isinstance(cell, Malformed) or is_number(cell):
                raise
            return str(cell)  # Odds, a scale's name or a list: the command will judge it.


@dataclass(frozen=True)
class Outcome:
    rows: int = 0
    failed: int = 0
    first: tuple[int, str] | None = None  # the first row that failed, and why
    exit_status: int = 0

    def __add__(self, later: "Outcome") -> "Outcome":
        worst = min(filter(None, (self.exit_status, later.exit_status)), default=0)
        return Outcome(self.rows + later.rows, self.failed + later.failed, self.first or later.first, worst)

    def __str__(self) -> str:
        if not self.first:
            return ""
        summary = f"{self.failed:,} of {self.rows:,} rows {'has' if self.failed == 1 else 'have'} an error"
        return f"{summary}, given in the last column. The first is row {self.first[0]}: {self.first[1]}"


@dataclass
class Batch:
    """A table that is ready to be answered, a chunk of rows at a time."""

    job: Job
    sheet: Sheet
    rows: Iterator[Row]
    jobs: int
    executor: Executor | None
    notes: tuple[str, ...]
    outcome: Outcome = Outcome()

    def header(self, statuses: bool) -> tuple[str, ...]:
        """The input's columns, then the new ones, under names that the input has not taken."""
        added = [name + suffix for name in self.job.names for suffix in ["", "_status"][: 1 + statuses]]
        header = list(self.sheet.header)
        for name in [*added, "error"]:
            header.append(next(new for i in count() if (new := name + f"_{i + 1}" * (i > 0)) not in header))
        return tuple(header)

    def chunks(
        self, finish: Callable[[list[Row], Results], T], counted: bool = False
    ) -> Generator[T, None, None]:
        """What `finish` makes of each chunk and its results. It runs in the workers, so it must pickle."""
        largest = max(
            8, CHUNK_CELLS // (len(self.sheet.header) + len(self.job.names) * (1 + self.job.digits // 100))
        )
        total = self.sheet.count() or None if counted else None
        work = partial(self.job.run, finish)
        with closing(workers.in_order(work, self.rows, largest, self.jobs, self.executor)) as done:
            for finished, outcome in done:
                self.outcome += outcome
                progress.advance("rows", self.outcome.rows, total)
                yield finished

    def report(self, rows: Iterable[tuple[Cell, ...]] = (), errors: bool = True) -> Report:
        width = len(header := self.header(statuses=False)) - (not errors)
        table = Table("Results", header[:width], tuple(row[:width] for row in rows), main=True)
        failed = (Check("rows", "", "", "error", str(self.outcome)),) if self.outcome.failed else ()
        title = f"{self.job.template.command} for each row of {self.sheet.source}"
        return Report(title, {}, tables=(table,), checks=failed, notes=self.notes)

    def whole(self) -> Report:
        rows = [*chain.from_iterable(self.chunks(table_rows))]
        return self.report(rows, errors=bool(self.outcome.failed))


def table_rows(rows: list[Row], results: Results) -> list[tuple[Cell, ...]]:
    return [(*map(str, cells), *results.cells(i), results.errors[i]) for i, (_, cells) in enumerate(rows)]


def batch(command: object, rows: Source, *arguments: object, **options: Any) -> Report:
    """A command for each row of a file, a mapping of columns or a sequence of records, as one table.

    Columns are named after the command's options. Further arguments and options hold for all rows, and
    may name columns in place of numbers. `open_batch` lists the batch's own options, and streams.
    """
    with open_batch(command, rows, *arguments, **options) as opened:
        return opened.whole()


@contextmanager
def open_batch(
    command: object,
    rows: Source,
    *arguments: object,
    get: Sequence[str] = (),
    digits: int | None = None,
    fast: bool = False,
    engine: Engine = "auto",
    ignore: Sequence[str] = (),
    jobs: int | None = None,
    executor: Executor | None = None,
    **options: object,
) -> Iterator[Batch]:
    """With an executor, `jobs` is the number of its workers to keep busy."""
    digits = digits_of({"digits": (FAST_DIGITS if fast else 15) if digits is None else digits})
    if choice(engine, "--engine", ["auto", "mpmath"]) != "auto" and fast:
        raise InputError("--fast and --engine mpmath are two ways to estimate. Keep one.")
    if fast and digits > MOST_FAST_DIGITS:
        raise InputError(f"--fast reaches {MOST_FAST_DIGITS} digits at most. Ask for fewer, or leave it out.")
    if jobs is not None and not 1 <= jobs <= 1024:
        raise InputError(f"--jobs: {excerpt(jobs)} is out of range. Give a whole number from 1 to 1024.")
    template = Template.of(command, arguments, options)
    wanted = [*template.with_pairs(2).mentioned(), *template.free]
    with ExitStack() as stack:
        sheet = stack.enter_context(
            open_source(rows, [*wanted, *(name.replace("_", "-") for name in wanted)])
        )
        job, notes = _job(template, sheet, [ignore] if isinstance(ignore, str) else ignore)
        if not (first := list(islice(sheet.rows, PROBED_ROWS))):
            raise InputError(f"{sheet.source}: has no rows below its header. Put the values there.")
        job = replace(job, names=_quantities(job, first, get), digits=digits, fast=fast, engine=engine)
        jobs = jobs or (32 if executor else cores() if FORKS else 1)
        yield Batch(job, sheet, chain(first, sheet.rows), jobs, executor, notes)


def _job(template: Template, sheet: Sheet, ignore: Sequence[str]) -> tuple[Job, tuple[str, ...]]:
    """Which column goes where."""
    for name in ignore:
        if sheet.find(name) is None:
            raise InputError(
                f"--ignore {excerpt(name)}: there is no such column. {suggestion(name, sheet.header)}"
            )
    ignored = {sheet.find(name) for name in ignore}

    def find(name: str) -> int | None:
        found = (sheet.find(spelling) for spelling in (name, name.replace("_", "-")))
        return next((at for at in found if at is not None and at not in ignored), None)

    parts = PAIRS.get(template.command, ())
    pairs = next(i for i in count(3) if i > MAX_GROUPS or all(find(p.format(i)) is None for p in parts)) - 1
    template = template.with_pairs(pairs)
    mentioned = {name: at for name in template.mentioned() if (at := find(name)) is not None}
    free = {
        name: at for name in template.free if (at := find(name)) is not None and at not in mentioned.values()
    }
    needed = replace(template, options={}).mentioned()
    if (missing := [name for name in needed if name not in mentioned]) or not (mentioned or free):
        lacks = f"has no column {missing[0]}" if missing else f"{template.command} uses none of its columns"
        raise InputError(
            f"{sheet.source}: {lacks}. They are {excerpt(', '.join(sheet.header), 80)}; "
            f"name them after {', '.join(needed or template.free[:20])}."
        )
    used = {*mentioned.values(), *free.values()}
    overruled = [*template.options, *(template.options.get("set") or ())]
    notes = tuple(
        f"Column {sheet.header[at]} is not used, because {name} is given for all rows."
        for name in overruled
        if name not in ("set", "data") and (at := find(name)) is not None and at not in used
    )
    return Job(template.with_slots(mentioned, free), sheet.convention, mentioned | free, {*mentioned}), notes


def _quantities(job: Job, rows: list[Row], get: Sequence[str]) -> tuple[str, ...]:
    """A fault of the call itself, which no row can escape, is raised at once."""
    results = Results.blank((), 0, len(rows))
    columns, refusals = job.values(rows, results), []
    for i in (i for i, error in enumerate(results.errors) if not error):
        try:
            question = job.template.pose(row_of(columns, i))
        except InputError as error:
            refusals.append(str(error))
        else:
            return chosen(question, get)
    # A refusal that names a column, or a row's number, may not hold for the rows further down.
    if len(set(refusals)) == 1:
        place = refusals[0].split()[0].strip("-:,").replace("-", "_")
        if place not in ("group", "the", *job.columns) or " is not needed " in refusals[0]:
            raise InputError(refusals[0])
    if not get and job.template.settable:
        raise InputError(
            f"None of the first {len(rows)} rows has an answer. {(refusals or results.errors)[0]}"
        )
    return tuple([get] if isinstance(get, str) else dict.fromkeys(get)) or ("bf10",)
