"""Carrying a sweep forward from whatever its file already holds."""

import hashlib
import itertools
import json
import math
import time
from collections.abc import Callable, Sequence
from contextlib import closing

from tensorlet.nets.dataset import InputError
from tensorlet.nets.settings import OPTIONS, Settings
from tensorlet.nets.sweep import cluster, local
from tensorlet.nets.sweep.runs import Runs, settings_of
from tensorlet.nets.sweep.trial import Outcome, Tables

_SECONDS_BETWEEN_SAVES = 1.0
# Files are written whole, so larger ones are written less often: this many times a save's own
# time passes before the next.
_WORK_PER_SAVING = 50


class Sweep:
    """Refuses a file that holds any run which is not in the plan, or was made from other data."""

    def __init__(self, tables: Tables, plan: Sequence[Settings], path: str | None) -> None:
        self._tables = tables
        self._path = path
        self._fingerprint = _fingerprint(tables)
        self.runs = Runs() if path is None else Runs.read(path)
        if any(row["data"] != self._fingerprint for row in self.runs.rows):
            raise self._refusal("on other data, or on columns that were read in another way")
        done = {settings_of(row) for row in self.runs.rows}
        if strangers := done - set(plan):
            raise self._refusal(f"that this sweep does not have{_difference(strangers, plan)}")
        # Resuming gives each run the number that it would have had without the interruption.
        free = (run for run in map(str, itertools.count(1)) if run not in self.runs.curves)
        self.pending = {settings: next(free) for settings in plan if settings not in done}

    def finish(
        self,
        jobs: int | None = None,
        address: str | None = None,
        on_run: Callable[[], object] = lambda: None,
    ) -> None:
        """Does the pending runs. Those that end are saved, whatever stops the rest."""
        if not self.pending:
            return
        if address is None:
            outcomes = local.outcomes(self._tables, list(self.pending), jobs)
        else:
            outcomes = cluster.outcomes(self._tables, list(self.pending), address)
        saved = len(self.runs.rows)
        due = 0.0
        try:
            with closing(outcomes):
                for outcome in outcomes:
                    if outcome:
                        self._record(outcome)
                        on_run()
                    if len(self.runs.rows) > saved and time.monotonic() >= due:
                        due = self._save()
                        saved = len(self.runs.rows)
        finally:
            if len(self.runs.rows) > saved:
                self._save()

    def _record(self, outcome: Outcome) -> None:
        run = self.pending.pop(outcome.settings)
        names = list(outcome.curves)
        self.runs.curves[run] = [
            {"run": run, "epoch": str(epoch), **dict(zip(names, map(_cell, values), strict=True))}
            for epoch, values in enumerate(zip(*outcome.curves.values(), strict=True), 1)
        ]
        results = {name: _cell(value) for name, value in outcome.results.items()}
        texts = outcome.settings.texts()
        self.runs.rows.append({"run": run, **results, **texts, "data": self._fingerprint})

    def _save(self) -> float:
        """Returns when the next save is due."""
        started = time.process_time()
        if self._path is not None:
            self.runs.write(self._path)
        cost = time.process_time() - started
        return time.monotonic() + max(_SECONDS_BETWEEN_SAVES, cost * _WORK_PER_SAVING)

    def _refusal(self, which: str) -> InputError:
        return InputError(f"{self._path} holds runs {which}. Name another file, or delete it.")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.7g}"
    return str(value)


def _difference(strangers: set[Settings], plan: Sequence[Settings]) -> str:
    for name, option in OPTIONS.items():
        theirs, ours = ({getattr(run, name) for run in runs} for runs in (strangers, plan))
        if theirs - ours:
            return f", such as {name} {min(map(option.text, theirs - ours))}"
    return ""


def _fingerprint(tables: Tables) -> str:
    """Depends on what training sees, and not on the files' names or layout."""
    digest = hashlib.sha256()
    for data in (data for data in tables if data is not None):
        digest.update(json.dumps([data.label, data.classes, len(data)]).encode())
        digest.update(data.labels.tobytes())
        for name in data.schema.kinds:
            column = data.column(name)
            digest.update(json.dumps([name, column.kind, column.categories]).encode())
            digest.update(column.values.tobytes())
    return f"sha256:{digest.hexdigest()[:16]}"
