"""Making nbgrader's own commands, and so the Formgrader's buttons, agree with `mfrl`.

Every nbgrader process in a course imports this, so the grader is imported only when it is needed.
"""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbconvert.exporters import HTMLExporter
from nbgrader.converters import Autograde, NbGraderException
from nbgrader.exchange.default import ExchangeReleaseFeedback
from nbgrader.plugins import CsvExportPlugin
from nbgrader.preprocessors import NbGraderPreprocessor
from nbgrader.utils import temp_attrs
from traitlets.config import Config

from autograder.errors import UserError
from autograder.feedback.formgrader import show_offline

_stock_start = Autograde.start


def configure(config: Config, config_file: str) -> None:
    """Called by a course's `nbgrader_config.py`."""
    config.CourseDirectory.root = config.Mfrl.root = str(Path(config_file).resolve().parent)
    # No setting replaces this class, and its own way takes only one notebook of the right name.
    Autograde.start = _autograde  # type: ignore[method-assign]
    config.Autograde.sanitize_preprocessors = [NeverUnconfined]
    config.GenerateFeedback.exporter_class = FeedbackPage
    config.ExchangeFactory.setdefault("release_feedback", ReleaseFeedback)
    config.ExportApp.setdefault("plugin_class", Export)
    show_offline(config)


def _open_course(config: Config) -> Any:
    from autograder.course import Course

    return Course.open(Path(config.Mfrl.root))


def _autograde(self: Autograde) -> None:
    """Do what `mfrl grade` does, for the chosen students."""
    if "root" not in self.config.Mfrl:  # One server may hold other courses too.
        return _stock_start(self)

    from autograder.batch.pools import InProcess
    from autograder.batch.run import Request, grade
    from autograder.batch.summary import closing_summary
    from autograder.gradebook.ledger import open_ledger
    from autograder.gradebook.results import results_of
    from autograder.sandbox import resolve

    chosen, excluded = self.coursedir.student_id, self.coursedir.student_id_exclude.split(",")

    def includes(student: str) -> bool:
        return student not in excluded and fnmatchcase(student, chosen)

    try:
        course = _open_course(self.config)
        sandbox, line = resolve("auto")
        self.log.info(line)
        pattern = self.coursedir.assignment_id
        names = [name for name in course.assignments if fnmatchcase(name, pattern)]
        for name in [n for n in names if course.nbgrader.students_in("submitted", n)] or [pattern]:
            with open_ledger(course) as ledger:
                request = Request(
                    assignment=name, sandbox=sandbox, force=self.force, includes=includes
                )
                summary = grade(ledger, InProcess(), request)
                self.log.info("\n".join(closing_summary(results_of(ledger, summary.rows), summary)))
            if summary.refusals:
                raise UserError(summary.refusals[0])
    except UserError as error:
        self.log.error(str(error))
        raise NbGraderException(str(error)) from None


class NeverUnconfined(NbGraderPreprocessor):
    """Stops nbgrader from running a student's code itself, should it ever get so far."""

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        raise NbGraderException("This course is graded confined. Run `mfrl grade`.")


class FeedbackPage(HTMLExporter):
    """Gives the page of `mfrl export`: with any late penalty, and no total that is in doubt."""

    _results: dict[str, dict[str, tuple[Any, Any]]] | None = None

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> Any:
        from autograder.feedback.student_page import feedback_page

        about = resources["nbgrader"]
        explained = self._results_of(about["assignment"]).get(about["student"])
        if explained is None:  # nbgrader graded it, before the course was adopted.
            return super().from_filename(filename, resources, **options)
        page = feedback_page(*explained).decode()
        return page, resources | {"output_extension": ".html"}

    def from_notebook_node(self, nb: Any, resources: Any = None, **options: Any) -> Any:
        from autograder.grading.marked_copy import MARKER_ONLY

        nb.cells = [cell for cell in nb.cells if MARKER_ONLY not in cell.metadata.get("tags", ())]
        return super().from_notebook_node(nb, resources, **options)

    def _results_of(self, assignment: str) -> dict[str, tuple[Any, Any]]:
        """Return each student's result, with the explanations of their wrong answers."""
        from autograder.feedback.explanations import Explanations
        from autograder.gradebook.ledger import open_ledger
        from autograder.gradebook.results import results

        self._results = self._results or {}
        if assignment not in self._results:
            with open_ledger(_open_course(self.config)) as ledger:
                explanations = Explanations(ledger.course, assignment)
                for line in explanations.complete(ledger, "auto", in_process=True):
                    self.log.warning(line)
                found = (result for result in results(ledger, assignment) if result.assignment)
                self._results[assignment] = {
                    r.key[1]: (r, explanations.of(r.record)) for r in found
                }
        return self._results[assignment]


class ReleaseFeedback(ExchangeReleaseFeedback):
    """Leaves out the work that did not come through the exchange, and says how to return it."""

    def start(self) -> None:
        from autograder.inert import some

        directory = self.coursedir
        nbgrader, assignment = _open_course(self.config).nbgrader, directory.assignment_id
        students = nbgrader.students_in("feedback", assignment)
        students = [each for each in students if fnmatchcase(each, directory.student_id or "*")]
        folders = {each: nbgrader.folder("feedback", each, assignment) for each in students}
        elsewhere = [s for s in students if not (folders[s] / "submission_secret.txt").exists()]
        if elsewhere:
            self.log.warning(
                f"The work of {some(elsewhere)} did not come through the exchange. To return its "
                f"feedback, run `mfrl export {assignment}` and upload feedback.zip."
            )
        if not students or elsewhere != students:
            excluded = ",".join([directory.student_id_exclude, *elsewhere])
            with temp_attrs(directory, student_id_exclude=excluded):
                super().start()


class Export(CsvExportPlugin):
    """`nbgrader export`, with today's late penalties and a word on where it differs from ours."""

    def export(self, gradebook: Any) -> None:
        from autograder.gradebook.ledger import open_ledger
        from autograder.gradebook.results import results, store_penalties
        from autograder.inert import some

        with open_ledger(_open_course(self.config)) as ledger:
            for name in sorted(ledger.course.assignments.keys() & set(ledger.graded_assignments())):
                store_penalties(ledger, name)
                differing = [
                    result.student
                    for result in results(ledger, name)
                    if result.total is None or result.state.voided or not result.is_owner
                ]
                if differing:
                    self.log.warning(
                        f"In {name}, these rows are not final: {some(differing)}. nbgrader knows "
                        "nothing of reviews, groups or voided questions. Use `mfrl export`."
                    )
        super().export(gradebook)
