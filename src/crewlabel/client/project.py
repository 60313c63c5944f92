"""The public `Project`. The command and the owner's routes are adapters around it."""

import io
import json
import tempfile
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any, BinaryIO, Self, cast

import pandas as pd

from crewlabel.client import arguments, display
from crewlabel.client.arguments import Features, Items, PathLike, Tables
from crewlabel.client.classes import ClassMethods
from crewlabel.client.columns import ColumnMethods
from crewlabel.errors import InputError, NotFound
from crewlabel.formats.outputs import check_output
from crewlabel.formats.tables.several import expanded
from crewlabel.formats.tables.table import ReadOptions, TableSource
from crewlabel.formats.tools.datasets import TOOL_FORMATS
from crewlabel.formats.tools.prolific import PAY_FORMATS
from crewlabel.library.certificates import Certificate
from crewlabel.library.machines import machines_table
from crewlabel.library.model import Model, load_model
from crewlabel.models.votes import Choice
from crewlabel.progress import Progress
from crewlabel.project.encoding.status import EncoderScore, EncoderStatus
from crewlabel.project.exchange import predicting
from crewlabel.project.exchange.exporting import Exported, ExportRequest
from crewlabel.project.exchange.import_log import Import, Undone
from crewlabel.project.exchange.importing import Imported
from crewlabel.project.exchange.tables import TABLES
from crewlabel.project.finishing.progress import TOO_MANY_UNCLEAR
from crewlabel.project.finishing.queueing import Queue
from crewlabel.project.folder import backups
from crewlabel.project.folder.checking import CheckReport
from crewlabel.project.folder.creating import Plan
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.adding import Added
from crewlabel.project.items.sources import Source, read_source
from crewlabel.project.labelers.invitations import Invitation
from crewlabel.project.labelers.pausing import LabelerReport
from crewlabel.project.machines.managing import MachinePlan
from crewlabel.project.machines.status import MachineStatus, TrialAnswer
from crewlabel.project.review.audit_scores import Audit
from crewlabel.project.review.auditing import Advice
from crewlabel.project.review.bulk_actions import Action, BulkAction
from crewlabel.project.review.gallery import Filter, Tile
from crewlabel.project.settings.declarations import Settings, as_typed
from crewlabel.project.settings.questions import with_options
from crewlabel.project.status import Status
from crewlabel.questions import Answer
from crewlabel.strategies import DEFAULT_STRATEGY

OnWarning = Callable[[str], None]

_POLL_SECONDS = 0.3

_A_STORE = "an address such as s3://bucket/folder"


class Project(ClassMethods, ColumnMethods, ABC):
    """A labeling project. Get one from `Project.create`, `Project.open` or `Project.connect`.

    All three have the same methods. Ids, names and classes are text, and numbers are turned into text.
    A project is safe to share between threads, and closes at the end of a `with` block.
    """

    _progress: Progress
    _on_warning: OnWarning | None

    # Getting a project. The implementations are imported late, since they are subclasses of this one.

    @staticmethod
    def create(
        folder: PathLike,
        items: Items,
        classes: Iterable[Hashable] | None = None,
        features: Features | None = None,
        *,
        questions: Mapping[str, Iterable[Hashable]] | None = None,
        multi_label: Mapping[str, Iterable[Hashable]] | None = None,
        ratings: Mapping[str, Iterable[Hashable]] | None = None,
        only_if: Mapping[str, Mapping[str, Any]] | None = None,
        none_of_these: bool = False,
        show_columns: Iterable[str] = (),
        strategy: str = DEFAULT_STRATEGY,
        strategy_options: Mapping[str, Any] | None = None,
        encoder: str | None = None,
        precision: str = "float32",
        database: str | None = None,
        store: str | None = None,
        lease_seconds: float = 300,
        seed: int = 0,
        progress: Progress | None = None,
        on_warning: OnWarning | None = None,
        cluster: str | None = None,
        **settings: Any,
    ) -> "Project":
        """Make a project in a new folder, and open it.

        `items` is a folder of files, a table's path, or a DataFrame with `item` and perhaps `text`. `features` is
        a path, an array in the items' order, or a DataFrame. `questions`, `multi_label` and `ratings` give further
        questions' classes by name, and `only_if` their conditions, such as {'breed': {'label': 'dog'}}.
        `cluster` is as for `open`. Other keywords are settings, or say how tables are read, as for `add`.
        """
        from crewlabel.client.local import LocalProject

        reading = {each.name: settings.pop(each.name, None) for each in fields(ReadOptions)}
        asked = arguments.question_plans(questions, "single_choice", "questions")
        asked += arguments.question_plans(multi_label, "multi_label", "multi_label")
        asked += arguments.question_plans(ratings, "rating", "ratings")
        by_question: Mapping[str, Any] = arguments.checked(
            only_if or {}, Mapping | None, "only_if", "a dict by question"
        )
        conditions = {name: arguments.condition(own) for name, own in by_question.items()}
        options: Mapping[str, Any] = arguments.checked(
            strategy_options or {}, Mapping | None, "strategy_options", "a dict"
        )
        plan = Plan(
            arguments.item_source(items),
            [] if classes is None else arguments.classes_or_file(classes),
            arguments.feature_source(features, items),
            strategy,
            {name: arguments.plain(value) for name, value in options.items()},
            database=database,
            store=arguments.checked(store, str | None, "store", _A_STORE),
            precision=precision,
            lease_seconds=arguments.checked(lease_seconds, int | float, "lease_seconds", "a number"),
            seed=arguments.whole_number(seed, "seed"),
            encoder=arguments.checked(encoder, str | None, "encoder", "an encoder's name, or 'none'"),
            reading=arguments.read_options(reading),
            questions=with_options(asked, conditions, none_of_these=none_of_these),
            settings=settings,
            none_of_these=none_of_these,
            shown_columns=arguments.as_texts([show_columns]),
        )
        return LocalProject.from_plan(
            arguments.path(folder, "folder"), plan, progress, on_warning, cluster=arguments.cluster(cluster)
        )

    @staticmethod
    def open(
        folder: PathLike,
        *,
        progress: Progress | None = None,
        on_warning: OnWarning | None = None,
        cluster: str | None = None,
    ) -> "Project":
        """Open the project in a folder, whether or not a server runs on it.

        `progress(task, done, total)` hears of long jobs. `on_warning(text)` replaces `warnings.warn`.
        `cluster` is the address of a Dask scheduler, whose workers do the passes over all items.
        """
        from crewlabel.client.local import LocalProject

        address = arguments.cluster(cluster)
        return LocalProject(ProjectStorage(arguments.path(folder, "folder")), progress, on_warning, cluster=address)

    @staticmethod
    def connect(
        url: str, token: str | None = None, *, progress: Progress | None = None, on_warning: OnWarning | None = None
    ) -> "Project":
        """Reach a project through its server. The token ends the owner's link, which may also be given whole."""
        from crewlabel.client.remote import RemoteProject

        address = arguments.checked(url, str, "url", "the server's address")
        return RemoteProject(address, arguments.checked(token, str | None, "token", "text"), progress, on_warning)

    @staticmethod
    def restore(
        backup: PathLike,
        folder: PathLike,
        *,
        database: str | None = None,
        store: str | None = None,
        on_warning: OnWarning | None = None,
        votes: bool = True,
    ) -> "Project":
        """Make a project in a new folder from a backup, and open it. `database` is a PostgreSQL URL.

        Without `votes`, it is a fresh copy: the same items, classes, settings and machines, and nobody in it.
        """
        source, target = arguments.path(backup, "backup"), arguments.path(folder, "folder")
        address = arguments.checked(store, str | None, "store", _A_STORE)
        backups.restore(source, target, database, votes=votes, store=address)
        return Project.open(folder, on_warning=on_warning)

    @abstractmethod
    def close(self) -> None:
        """Close the connections to the database or the server."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return display.as_text(self.status)

    def _repr_html_(self) -> str:
        return display.as_html(self.status)

    # The work as a whole

    @abstractmethod
    def status(self) -> Status:
        """Return where the project stands. Counts are live, and estimates are as of the last refit."""

    @abstractmethod
    def refit(self) -> None:
        """Encode new items and learn from all votes so far. Labels, labelers and models do this by themselves."""

    def settings(self, /, **changes: Any) -> Settings:
        """Change the settings that are named, and return them all. None restores a default."""
        return self._settings({name: as_typed(value) for name, value in changes.items()})

    @abstractmethod
    def stop(self) -> None:
        """Give out no more items. Those that are out can still be answered."""

    @abstractmethod
    def reopen(self) -> None:
        """Go on after the work has stopped."""

    def backup(self, output: PathLike) -> list[str]:
        """Write the project to one zip file, also while people label. Return warnings about what it lacks."""
        return self._backup(arguments.path(output, "output"))

    @abstractmethod
    def check(self) -> CheckReport:
        """Look for damage in the votes, the features and the items' files."""

    # The encoder

    @abstractmethod
    def encoder(self) -> EncoderStatus:
        """Return the project's encoder, the others that suit its kind of item, and the last comparison."""

    def change_encoder(self, name: str, precision: str | None = None) -> EncoderStatus:
        """Change to another encoder. No vote is lost, and the items are encoded again before the next result."""
        self._change_encoder(
            arguments.checked(name, str, "name", "an encoder's name"),
            arguments.checked(precision, str | None, "precision", "'float32' or 'int8'"),
        )
        return self.encoder()

    def compare_encoders(self, *names: str) -> pd.DataFrame:
        """Return how well the project's encoder and these, or else all its choices, predict the votes. Best is first.

        The columns are encoder, agreement, low, high and items. One that cannot be used is left out with a warning.
        """
        self._compare_encoders([arguments.checked(name, str, "names", "encoders' names") for name in names])
        while (found := self.encoder().comparison).waiting:
            self._progress("Comparing encoders", len(found.scores), len(found.scores) + len(found.waiting))
            time.sleep(_POLL_SECONDS)
        self._warn({}, [f"{name} is left out. {problem}" for name, problem in found.problems.items()])
        return pd.DataFrame(map(asdict, found.scores), columns=[each.name for each in fields(EncoderScore)])

    @abstractmethod
    def _change_encoder(self, name: str, precision: str | None) -> None: ...

    @abstractmethod
    def _compare_encoders(self, names: list[str]) -> None: ...

    # Items and classes

    def add(
        self,
        items: Items,
        features: Features | None = None,
        *,
        dry_run: bool = False,
        overwrite: bool = False,
        **reading: Any,
    ) -> Added:
        """Append items, given as for `create`. Those that the project has already get only the cells that they lack.

        With `overwrite`, they also get those that differ. An empty cell erases nothing.
        `sheet`, `encoding`, `decimal`, `columns`, `ignore` and `raw` say how tables are read, where that is in doubt.
        With `dry_run`, nothing is added, and the result says what was `understood` and what would change.
        """
        source, given = arguments.item_source(items), arguments.feature_source(features, items)
        options = arguments.read_options(reading)
        read = read_source(source, given, self._progress, options, remembered=self.columns().roles)
        added = self._add(read, overwrite=bool(overwrite), dry_run=bool(dry_run))
        said = f"{read.understood} {added.understood}".strip() if dry_run else read.understood
        added = replace(added, understood=said)
        self._warn(added.left_out, added.warnings)
        return added

    def items(
        self,
        search: str = "",
        *,
        question: str | None = None,
        label: Hashable | None = None,
        labeler: Hashable | None = None,
        show: str = "all",
        order: str = "doubtful",
        least: float = 0,
        most: float = 1,
        limit: int | None = None,
        where: tuple[str, Hashable] | None = None,
        like: Hashable | None = None,
    ) -> pd.DataFrame:
        """Return the items that match, with their labels as of the last refit. The page Items does the same.

        `search` holds words of the id, the text or another column. `least` and `most` bound the confidence.
        `where` is a column and its value. `like` names an item, and puts those most like it first.
        """
        wanted = arguments.item_filter(search, question, label, labeler, show, order, least, most)
        if where is not None and not (isinstance(where, tuple | list) and len(where) == 2):
            raise InputError("`where` must be a column and its value, such as ('country', 'Kenya').")
        column, value = map(arguments.as_text, where or ("", ""))
        wanted = replace(wanted, column=column, value=value, like=arguments.as_text(like))
        tiles = self._browse(wanted, None if limit is None else arguments.whole_number(limit, "limit"))
        return display.items_table(tiles, question)

    def change_items(
        self,
        action: str,
        *items: Hashable | Iterable[Hashable],
        label: Hashable | Iterable[Hashable] | None = None,
        question: str | None = None,
    ) -> BulkAction:
        """Apply one action to many items, such as `label` or `dismiss`. The result's number is for `undo_change`."""
        return self._apply_action(cast(Action, action), arguments.as_texts(items), arguments.answer_of(label), question)

    def undo_change(self, number: int) -> Undone:
        """Put back what `change_items` changed, apart from items that have been changed again since."""
        return self._undo_action(arguments.whole_number(number, "number"))

    def remove(self, *items: Hashable | Iterable[Hashable]) -> None:
        """Take items out of the work and the labels. Their files and votes stay."""
        if names := arguments.as_texts(items):
            self._set_removed(names, removed=True)

    def put_back(self, *items: Hashable | Iterable[Hashable]) -> None:
        """Undo the removal of items."""
        if names := arguments.as_texts(items):
            self._set_removed(names, removed=False)

    def show_examples(
        self, label: Hashable, *items: Hashable | Iterable[Hashable], question: str | None = None
    ) -> None:
        """Show labelers these items as examples of a class. A single-choice question gets it as your label too."""
        if names := arguments.as_texts(items):
            self._set_examples(names, question, arguments.as_text(label), shown=True)

    def hide_examples(
        self, label: Hashable, *items: Hashable | Iterable[Hashable], question: str | None = None
    ) -> None:
        """Stop showing these items as examples of a class."""
        if names := arguments.as_texts(items):
            self._set_examples(names, question, arguments.as_text(label), shown=False)

    @abstractmethod
    def examples(self) -> pd.DataFrame:
        """Return the examples, with the columns question, label and item."""

    # Labelers

    def invite(self, *labelers: Hashable | Iterable[Hashable], only_new: bool = False) -> pd.DataFrame:
        """Give each labeler a link, and return the columns labeler, token and link.

        A known name's new link ends the old one, and lets a revoked labeler back in. `only_new` passes them over.
        """
        invited = self._invite(names, only_new=only_new) if (names := arguments.as_texts(labelers)) else []
        return pd.DataFrame(map(asdict, invited), columns=["labeler", "token", "link"], dtype=str)

    def revoke(self, *labelers: Hashable | Iterable[Hashable]) -> None:
        """End these labelers' links. Their votes stay, and go on counting."""
        if names := arguments.as_texts(labelers):
            self._revoke(names)

    def pause(self, *labelers: Hashable | Iterable[Hashable]) -> list[str]:
        """Give these labelers no more work, and set their votes aside. Return those who were not paused already."""
        return self._set_paused(names, paused=True) if (names := arguments.as_texts(labelers)) else []

    def resume(self, *labelers: Hashable | Iterable[Hashable]) -> list[str]:
        """End a pause or a flag, so that only new votes are tested. Return those who had one."""
        return self._set_paused(names, paused=False) if (names := arguments.as_texts(labelers)) else []

    def evidence(self, labeler: Hashable, *, refit: bool = True) -> LabelerReport:
        """Return what speaks for and against one labeler. Without `refit`, it is as of the last one."""
        if refit:
            self.refit()
        return self._evidence(arguments.as_text(labeler))

    @abstractmethod
    def open_crowd_link(self) -> str:
        """Return a new link by which a paid crowd signs itself up. It ends the last one."""

    @abstractmethod
    def close_crowd_link(self) -> None:
        """Let nobody else sign up. Those who have started can go on."""

    @abstractmethod
    def owner_link(self) -> str:
        """Return a new link to the owner's pages."""

    @abstractmethod
    def revoke_owner_links(self) -> None:
        """End all of the owner's links and tokens, including that of a connected project."""

    # Votes and labels that come in

    def import_votes(
        self,
        votes: Tables,
        trusted: bool = False,
        *,
        picked: bool = False,
        sampled: bool = False,
        confirmed: bool = False,
        dry_run: bool = False,
        **reading: Any,
    ) -> Imported:
        """Add votes that were cast elsewhere: a file, a folder, a DataFrame, or several. They use no budget.

        With `trusted`, the tables hold your own, final labels. If those name several labelers, Unconfirmed is raised
        unless they are `confirmed`. `picked` and `sampled` say how you chose their items, as for `decide`.
        With `dry_run`, nothing is stored, and the result only says what was `understood`.
        Other keywords say how tables are read: those of `add`, and `wide`, `survey`, `labeler` and `allow_drops`.
        """
        tables, options = arguments.table_sources(votes), arguments.read_options(reading)
        choice = Choice.stated(picked=bool(picked), sampled=bool(sampled))
        if choice != Choice.UNKNOWN and not trusted:
            raise InputError(
                "Only your own labels can be picked or sampled. Import them as trusted, or leave this out."
            )
        with expanded(tables) as files:
            imported = self._import(files, options, choice, trusted=trusted, confirmed=confirmed, dry_run=dry_run)
        self._warn({}, imported.warnings)
        return imported

    @abstractmethod
    def imports(self) -> list[Import]:
        """Return the imports that changed something, oldest first."""

    def undo_import(self, number: int) -> Undone:
        """Take an import back as a whole, and put back what it replaced."""
        return self._undo_import(arguments.whole_number(number, "number"))

    def decide(
        self,
        labels: "Mapping[Any, Any] | pd.Series[Any]",
        question: str | None = None,
        *,
        picked: bool = False,
        sampled: bool = False,
    ) -> None:
        """Give items your own label, which is final. Each is an answer, a dict by question, or None to take it back.

        Say how you chose the items: `sampled` if at random, or `picked` if you saw their labels, as for corrections.
        """
        self._decide(arguments.answers_by_item(labels, question), picked=bool(picked), sampled=bool(sampled))

    # Machines

    def add_machine(
        self,
        name: str,
        predictions: PathLike | pd.DataFrame | Model | None = None,
        *,
        zero_shot: bool = False,
        llm: str | None = None,
        endpoint: str | None = None,
        limit: int | None = None,
        prices: Sequence[float] | None = None,
        descriptions: Mapping[Any, str] | None = None,
        question: str | None = None,
        wait: bool = True,
        **reading: Any,
    ) -> MachineStatus:
        """Add a machine, from your `predictions`, from the class names (`zero_shot`), or as the model `llm`.

        A language model is asked at a declared `endpoint` about `limit` items, by default a trial of 20. `prices` are
        those of a million tokens in and out. `descriptions` explain classes to the machine. `question` is the one for
        predictions that name none, and other keywords say how their table is read.
        """
        name = arguments.as_text(name)
        if predictions is None:
            if question or any(value not in (None, False, {}, ()) for value in reading.values()):
                raise InputError("A question, and options for reading a table, go with predictions. Leave them out.")
            plan = arguments.machine_plan(zero_shot, llm, endpoint, limit, prices, descriptions)
            self._warn({}, self._add_machine(name, plan))
        elif zero_shot or llm or endpoint or limit is not None or prices or descriptions:
            raise InputError("Predictions take no other source, nor its options.", code="which_machine")
        else:
            with arguments.prediction_source(predictions) as source:
                self._warn({}, self._add_predictions(name, source, question, arguments.read_options(reading)))
        return self._await_machine(name, wait=wait)

    def run_machine(self, name: str, limit: int | None = None, *, wait: bool = True) -> MachineStatus:
        """Let a machine go on, also after a problem. `limit` is the number of items to ask a language model in all."""
        name = arguments.as_text(name)
        self._continue_machine(name, None if limit is None else arguments.whole_number(limit, "limit"))
        return self._await_machine(name, wait=wait)

    @abstractmethod
    def remove_machine(self, name: str) -> None:
        """Take a machine out of the labels. A language model's answers come back if it is added again."""

    def machine_trial(self, name: str) -> pd.DataFrame:
        """Return a language model's answers on its trial, with the columns item, question, label and confidence."""
        rows = [
            (own.item.name, own.question, own.label, own.confidence) for own in self._trial(arguments.as_text(name))
        ]
        return pd.DataFrame(rows, columns=["item", "question", "label", "confidence"])

    def _await_machine(self, name: str, *, wait: bool) -> MachineStatus:
        """Return a machine's status. With `wait`, that is once it has no work left or has a problem."""
        total = 0
        while True:
            if wait:
                self._run_machines()
            found = next((each for each in self.status().machines if each.machine == name.strip()), None)
            if found is None:
                raise NotFound(f"The machine {name!r} was removed meanwhile.", code="unknown_machine", values=[name])
            if found.problem:
                self._warn({}, [f"The machine {found.machine!r} has stopped. {found.problem}"])
            if not (wait and found.waiting) or found.problem:
                return found
            total = max(total, found.waiting)
            self._progress(f"Waiting for {found.machine}", total - found.waiting, total)
            time.sleep(_POLL_SECONDS)

    # Finishing

    def owner_queue(self, count: int = 20) -> list[str]:
        """Return up to `count` items for you to `decide`, or none once the targets are certified."""
        queue = self._owner_queue(arguments.whole_number(count, "count"))
        if not (queue.items or queue.certified):
            self._warn({}, [TOO_MANY_UNCLEAR])
        return [item.name for item in queue.items]

    def cant_tell(self, *items: Hashable | Iterable[Hashable], undo: bool = False) -> None:
        """Take items out of your queue without a label, so that they count as wrong. `undo` puts them back."""
        if names := arguments.as_texts(items):
            self._set_unclear(names, unclear=not undo)

    @abstractmethod
    def certificate(self) -> Certificate | None:
        """Return the certificate of the present labels, or None if they have none."""

    # Audits

    @abstractmethod
    def audit_advice(self) -> Advice | None:
        """Suggest a sample size, as of the last refit. Return None while there is nothing to audit."""

    def start_audit(self, size: int) -> Audit:
        """Freeze the labels, and draw a random sample of items for you to label blind."""
        return self._start_audit(arguments.whole_number(size, "size"))

    @abstractmethod
    def audit_items(self) -> list[str]:
        """Return the open audit's items that have no answer yet."""

    def answer_audit(self, labels: "Mapping[Any, Any] | pd.Series[Any]", question: str | None = None) -> Audit:
        """Answer sampled items as for `decide`, with None for "can't tell". The last answer ends the audit."""
        given = arguments.answers_by_item(labels, question)
        return self._answer_audit(
            {item: {name: each for name, each in own.items() if each is not None} for item, own in given.items()}
        )

    @abstractmethod
    def abandon_audit(self) -> None:
        """Give up the open audit."""

    # Results, each from every stored vote

    def labels(
        self,
        question: str | None = None,
        *,
        audit: int | None = None,
        probabilities: bool = False,
        machines: bool = False,
    ) -> pd.DataFrame:
        """Return the labels, a row per item and question.

        `audit` gives them as that audit scored them. `machines` adds a column with each machine's own answer.
        """
        audit = None if audit is None else arguments.whole_number(audit, "audit")
        return self._table(ExportRequest("labels", "parquet", question, audit, probabilities, machines=machines))

    def votes(self, question: str | None = None) -> pd.DataFrame:
        """Return the live votes, oldest first."""
        return self._table(ExportRequest("votes", "parquet", question))

    def labelers(self) -> pd.DataFrame:
        """Return each labeler's votes, status and estimated accuracy."""
        return self._table(ExportRequest("labelers", "parquet"))

    def machines(self) -> pd.DataFrame:
        """Return each machine's estimated accuracy, its weak classes and any flaw."""
        self.refit()
        return machines_table(report for machine in self.status().machines for report in machine.reports)

    def pay(self) -> pd.DataFrame:
        """Return the pay sheet."""
        return self._table(ExportRequest("pay", "parquet"))

    def model(self, question: str | None = None) -> Model:
        """Return the classifier for new items. `Model.save` keeps it."""
        with tempfile.TemporaryDirectory() as scratch:
            self._export(ExportRequest("model", "", question), path := Path(scratch, "model.npz"))
            return load_model(path)

    def predict(
        self, items: Items, features: Features | None = None, *, probabilities: bool = False, **reading: Any
    ) -> pd.DataFrame:
        """Return labels for new items, which are given as for `add`, and are encoded on this machine."""
        source, given = arguments.item_source(items), arguments.feature_source(features, items)
        options, models = arguments.read_options(reading), self._models()
        if not models:
            raise InputError("The project has no votes to learn from yet.", code="no_votes")
        idle = {each.question for each in self.status().questions} - {model.question for model in models}
        self._warn({f"the question {name!r}": "nobody has answered it yet" for name in sorted(idle)}, [])
        table, read = predicting.predict(models, source, given, self._progress, options, probabilities=probabilities)
        self._warn(read.left_out, read.warnings)
        return table

    def export(
        self,
        output: PathLike | BinaryIO,
        what: str = "labels",
        format: str | None = None,
        *,
        question: str | None = None,
        audit: int | None = None,
        probabilities: bool = False,
        raw: bool = False,
        url_prefix: str | None = None,
        machines: bool = False,
        wide: bool = False,
    ) -> Exported:
        """Write the labels, votes, labelers, pay or model to a path or a stream, as the command `export` does."""
        target = arguments.output(output)
        audit = None if audit is None else arguments.whole_number(audit, "audit")
        others = TOOL_FORMATS if what == "labels" else PAY_FORMATS if what == "pay" else ()
        chosen = check_output(what, TABLES, format, target if isinstance(target, Path) else None, (), others)
        request = ExportRequest(what, chosen, question, audit, probabilities, raw, url_prefix, machines, wide)
        exported = self._export(request, target)
        self._warn({}, exported.warnings)
        return exported

    def _table(self, request: ExportRequest) -> pd.DataFrame:
        """Return an export as a DataFrame. It goes through Parquet, so that both implementations give the same."""
        self._warn({}, self._export(request, file := io.BytesIO()).warnings)
        table = pd.read_parquet(file)
        if "label" not in table:
            return table
        # Parquet gives lists back as arrays, or as JSON where the column also holds single classes.
        is_list = table["question"].isin([each.question for each in self.status().questions if each.multiple])
        for column in table.filter(regex="^(label$|machine_)") if is_list.any() else ():
            cells = zip(table[column].tolist(), table[column].notna(), is_list, strict=True)
            labels = [(_as_list(cell) if listed else cell) if known else None for cell, known, listed in cells]
            table[column] = pd.Series(labels, dtype=object)
        return table

    def _warn(self, left_out: Mapping[str, str], texts: Iterable[str]) -> None:
        for text in (*(f"Left out {name}: {reason}." for name, reason in left_out.items()), *texts):
            if self._on_warning:
                self._on_warning(text)
            else:
                warnings.warn(text, stacklevel=3)

    # What each implementation provides behind the methods above, on arguments that are checked and plain.

    @abstractmethod
    def _settings(self, changes: dict[str, str]) -> Settings: ...

    @abstractmethod
    def _backup(self, output: Path) -> list[str]: ...

    @abstractmethod
    def _undo_import(self, number: int) -> Undone: ...

    @abstractmethod
    def _start_audit(self, size: int) -> Audit: ...

    @abstractmethod
    def _add(self, source: Source, *, overwrite: bool, dry_run: bool) -> Added: ...

    @abstractmethod
    def _browse(self, wanted: Filter, limit: int | None) -> list[Tile]: ...

    @abstractmethod
    def _apply_action(
        self, action: Action, items: list[str], label: Answer | None, question: str | None
    ) -> BulkAction: ...

    @abstractmethod
    def _undo_action(self, number: int) -> Undone: ...

    @abstractmethod
    def _set_removed(self, items: list[str], *, removed: bool) -> None: ...

    @abstractmethod
    def _set_examples(self, items: list[str], question: str | None, label: str, *, shown: bool) -> None: ...

    @abstractmethod
    def _invite(self, labelers: list[str], *, only_new: bool) -> list[Invitation]: ...

    @abstractmethod
    def _revoke(self, labelers: list[str]) -> None: ...

    @abstractmethod
    def _set_paused(self, labelers: list[str], *, paused: bool) -> list[str]: ...

    @abstractmethod
    def _evidence(self, labeler: str) -> LabelerReport: ...

    @abstractmethod
    def _import(
        self,
        tables: list[TableSource],
        reading: ReadOptions,
        choice: Choice,
        *,
        trusted: bool,
        confirmed: bool,
        dry_run: bool,
    ) -> Imported: ...

    @abstractmethod
    def _decide(self, labels: dict[str, dict[str, Any]], *, picked: bool, sampled: bool) -> None: ...

    @abstractmethod
    def _add_machine(self, name: str, plan: MachinePlan) -> list[str]: ...

    @abstractmethod
    def _add_predictions(
        self, name: str, source: TableSource, question: str | None, reading: ReadOptions
    ) -> list[str]: ...

    @abstractmethod
    def _continue_machine(self, name: str, limit: int | None) -> None: ...

    @abstractmethod
    def _run_machines(self) -> None: ...

    @abstractmethod
    def _trial(self, name: str) -> list[TrialAnswer]: ...

    @abstractmethod
    def _owner_queue(self, count: int) -> Queue: ...

    @abstractmethod
    def _set_unclear(self, items: list[str], *, unclear: bool) -> None: ...

    @abstractmethod
    def _answer_audit(self, answers: dict[str, dict[str, Any]]) -> Audit: ...

    @abstractmethod
    def _export(self, request: ExportRequest, target: Path | BinaryIO) -> Exported: ...

    @abstractmethod
    def _models(self) -> list[Model]: ...


def _as_list(cell: Any) -> list[str]:
    return list(json.loads(cell) if isinstance(cell, str) else cell)
