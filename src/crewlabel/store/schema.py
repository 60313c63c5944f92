"""The tables as they stand after the last migration. A test checks that they match the migrations' result."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

metadata = MetaData()

# SQLite numbers rows by itself only in a column declared INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")
_IS_FILE = text("kind = 'photo' OR kind = 'sound' OR kind = 'video'")

# The only row holds the project's settings, state and counters.
project = Table(
    "project",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("uid", Text, nullable=False),
    Column("setup", JSON, nullable=False),  # what was chosen at the start, and never changes
    Column("local_url", Text),
    Column("public_url", Text),
    Column("cap", Integer, nullable=False),
    Column("budget", BigInteger),
    Column("settings", JSON, nullable=False),  # the settings that can change; the cap and budget follow from them
    Column("stopped", Text),  # why the work was stopped, or NULL while it goes on
    Column("phase", Integer, nullable=False),  # rises when the work is reopened, or its scope rises
    Column("scope", Integer, nullable=False),  # rises with new items or classes
    Column("taken", BigInteger, nullable=False),  # leases that hold a place, not counting imported votes
    Column("revision", BigInteger, nullable=False),
    Column("published", BigInteger, nullable=False),  # the newest snapshot's number
    Column("hidden_from", Integer),  # the first item of an addition that is stored part by part, or was cut off
    Column("edits", BigInteger),  # rises with each label, removal or class that the owner changes; NULL counts as 0
    CheckConstraint("id = 1", name="project_is_single"),
    CheckConstraint("cap >= 1", name="project_cap_positive"),
    CheckConstraint("taken >= 0 AND (budget IS NULL OR taken <= budget)", name="project_within_budget"),
)

# A row is a question that is asked about the items.
questions = Table(
    "questions",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("only_if", JSON(none_as_null=True)),  # [question, [class ids]]: it is asked only after one of these answers
    Column("compares", Boolean),  # true if it is about pairs, and some of its classes name their sides
)

# A row is a question that is answered in writing. No model is fitted to it.
written_questions = Table(
    "written_questions",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False, unique=True),
    Column("required", Boolean, nullable=False),
    Column("only_if", JSON(none_as_null=True)),  # as for `questions`
    Column("added_at", Double, nullable=False),
)

# A row is a class of one question. It stays when the class is merged, split or deleted.
classes = Table(
    "classes",
    metadata,
    Column("question", ForeignKey("questions.id"), primary_key=True),
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("former_names", JSON, nullable=False),
    Column("merged_into", Integer),  # votes keep the class that they were cast for
    Column("added_at", Double, nullable=False),
    Column("state", Text),  # a `ClassState`, or NULL for a class that is in use
    Column("split_from", Integer),
    Column("role", Text),  # a `ClassRole`, or NULL for an ordinary class
    Column("description", Text),
    Column("group_name", Text),
    UniqueConstraint("question", "name"),
)

# A row is an item. It stays when the item is removed.
items = Table(
    "items",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),  # the row in the features
    Column("name", Text, nullable=False, unique=True),  # the user's own id
    Column("key", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("content", Text, nullable=False),  # a file's path, or the text
    Column("digest", Text, nullable=False),
    Column("taken", Integer, nullable=False),  # leases that fill a place under the cap
    Column("removed", Boolean, nullable=False),
    Column("fields", JSON(none_as_null=True)),  # the other cells of its row in the user's table, by column
    Column("copy_of", Integer),  # the first item that labelers could not tell from this one, which is asked instead
    CheckConstraint("taken >= 0", name="items_taken"),
    Index("items_by_taken", "taken", "key"),
    Index("items_by_digest", "digest"),
    # PostgreSQL's usual index refuses long values, such as a signed address.
    Index("items_by_file", "content", sqlite_where=_IS_FILE, postgresql_where=_IS_FILE, postgresql_using="hash"),
    Index("items_copies", "id", sqlite_where=text("copy_of IS NOT NULL"), postgresql_where=text("copy_of IS NOT NULL")),
    Index("items_removed", "id", sqlite_where=text("removed = 1"), postgresql_where=text("removed")),
)

# A row is the items that one call of `add` brought, which have consecutive numbers.
additions = Table(
    "additions",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("first", Integer, nullable=False),
    Column("size", Integer, nullable=False),
    Column("added_at", Double, nullable=False),
    Column("abstained", Boolean, nullable=False),  # they were chosen for being hard, since a model abstained on them
    Column("sample", JSON, nullable=False),  # the items that were drawn to go to people first
    Column("dismissed", Boolean, nullable=False),  # the owner has said that it needs no attention
    Column("compared", JSON(none_as_null=True)),  # [the vectors' generation, how many items had one] at the comparison
    Column("share", Double),  # of its items that are unlike the earlier ones; NULL if those are too few to tell
    Column("drifted", Boolean, nullable=False),
    Column("unlike", LargeBinary, nullable=False),  # after drift an `UnlikeItems`, as an archive, and else empty
)

# A row is a labeler, with their standing and counters.
labelers = Table(
    "labelers",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False, unique=True),
    Column("standing", Text, nullable=False),
    Column("revoked", Boolean, nullable=False),  # separate from the standing, so that a new link ends no pause
    Column("crowd", Boolean, nullable=False),  # came by the open link
    Column("resumed", Integer, nullable=False),  # how often they were resumed
    Column("turns", BigInteger, nullable=False),  # how many leases they were given
    Column("votes", BigInteger, nullable=False),  # how many of their votes count
    Column("spent", BigInteger, nullable=False),  # how many of those votes were not imported
    Column("revision", BigInteger, nullable=False),
    CheckConstraint("standing IN ('active', 'flagged', 'paused')", name="labelers_standing"),
)

# A row records that a labeler was flagged, paused or resumed, and why.
status_changes = Table(
    "status_changes",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("labeler", ForeignKey("labelers.id"), nullable=False, index=True),
    Column("standing", Text, nullable=False),
    Column("by_owner", Boolean, nullable=False),  # false if the test for careless labelers made the change
    Column("made_at", Double, nullable=False),
    Column("evidence", JSON),
)

# A row is the digest of an access token: an owner's, a labeler's or the open link's.
tokens = Table(
    "tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("labeler", ForeignKey("labelers.id"), unique=True),
    CheckConstraint(
        "(role IN ('owner', 'crowd') AND labeler IS NULL) OR (role = 'labeler' AND labeler IS NOT NULL)",
        name="tokens_role",
    ),
)

# A row is one labeler's lease on one item. It stays after the lease ends, and their vote refers to it.
leases = Table(
    "leases",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("name", Text, nullable=False, unique=True),  # the id that the labeler sees
    Column("labeler", ForeignKey("labelers.id"), nullable=False),
    Column("item", ForeignKey("items.id"), nullable=False),
    Column("state", Text, nullable=False),  # see lease_states.py
    Column("check_turn", BigInteger),  # for a check item, how many leases the labeler had been given before
    Column("excused", Boolean, nullable=False),  # its vote is older than the labeler's last resume
    Column("seq", BigInteger, nullable=False),
    Column("leased_at", Double, nullable=False),
    Column("expires_at", Double, nullable=False),
    UniqueConstraint("labeler", "item"),
    CheckConstraint(
        "state IN ('open', 'expired', 'skipped', 'voted', 'late', 'imported', 'rejected')",
        name="leases_state",
    ),
    Index("leases_by_state", "state", "expires_at"),
    Index("leases_by_labeler", "labeler", "state"),
    Index("leases_by_item", "item"),
)

# A row is one class of a lease's current vote on one question. A multi-label vote has a row per class.
votes = Table(
    "votes",
    metadata,
    Column("lease", ForeignKey("leases.id"), primary_key=True),
    Column("question", Integer, primary_key=True),
    Column("label", Integer, primary_key=True),
    Column("cast_at", Double, nullable=False),
    ForeignKeyConstraint(["question", "label"], ["classes.question", "classes.id"]),
)

# A row is what a labeler has written beside their current vote.
notes = Table(
    "notes",
    metadata,
    Column("lease", ForeignKey("leases.id"), primary_key=True, autoincrement=False),
    Column("text", Text, nullable=False),
)

# A row is what one person has written about one item.
written_answers = Table(
    "written_answers",
    metadata,
    Column("item", ForeignKey("items.id"), primary_key=True),
    Column("labeler", Integer, primary_key=True),  # -1 for the owner
    Column("question", ForeignKey("written_questions.id"), primary_key=True),
    Column("text", Text, nullable=False),
    Column("swapped", Boolean, nullable=False),  # they saw a pair's side b first, so their "A" is b
    Column("written_at", Double, nullable=False),
)

# A row is one class of the owner's own label for an item and a question.
decisions = Table(
    "decisions",
    metadata,
    Column("item", ForeignKey("items.id"), primary_key=True),
    Column("question", Integer, primary_key=True),
    Column("label", Integer, primary_key=True),
    Column("decided_at", Double, nullable=False),
    Column("choice", Integer, nullable=False),  # how the item was chosen: a `Choice` of models/votes.py
    ForeignKeyConstraint(["question", "label"], ["classes.question", "classes.id"]),
)

# A row is an item that labelers are shown as an example of a class.
examples = Table(
    "examples",
    metadata,
    Column("item", ForeignKey("items.id"), primary_key=True),
    Column("question", Integer, primary_key=True),
    Column("label", Integer, primary_key=True),
    ForeignKeyConstraint(["question", "label"], ["classes.question", "classes.id"]),
)

# A row is an audit: the labels as they were frozen at its start, and its scores once it is finished.
audits = Table(
    "audits",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("state", Text, nullable=False),
    Column("scope", Integer, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("votes", BigInteger, nullable=False),  # how many votes the frozen labels rest on
    Column("frozen", LargeBinary, nullable=False),
    Column("scores", JSON),
    Column("phase", Integer),  # the project's at its start; NULL in audits from before format 10
    Column("rounds_before", Integer, nullable=False, server_default="0"),  # of the proof, which shares its risk budget
    CheckConstraint("state IN ('open', 'finished', 'abandoned')", name="audits_state"),
)

# A row is an item in an audit's random sample, with the owner's answers once they are given.
samples = Table(
    "samples",
    metadata,
    Column("audit", ForeignKey("audits.number"), primary_key=True),
    Column("item", ForeignKey("items.id"), primary_key=True),
    Column("position", Integer, nullable=False),
    Column("answers", JSON(none_as_null=True)),  # by name, as the frozen labels have them
    Column("answered_by", Text),  # who alone may change the answers: a person's name, or the key of a page's answer
    Index("samples_by_item", "item"),  # or deleting a hidden item would read the whole table
)

# A row is a point of the learning curve: the estimated accuracy after some number of votes.
learning_curve = Table(
    "learning_curve",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("phase", Integer, nullable=False),
    Column("time", Double, nullable=False),
    Column("votes", BigInteger, nullable=False),
    Column("spent", BigInteger, nullable=False),
    Column("estimates", JSON, nullable=False),  # the estimated accuracy, per question
    Column("answered", BigInteger),  # the items with a vote or a decision; NULL in points from before format 7
    Column("sure", BigInteger),  # the items whose labels are all at least 90% sure
)

# A row is a vote, undo or skip as it was received for a lease, even if a later one replaced it.
history = Table(
    "history",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("lease", ForeignKey("leases.id"), nullable=False, index=True),
    Column("seq", BigInteger, nullable=False),
    Column("answers", JSON, nullable=False),  # [[question, class], ...]
    Column("skip", Text),
    Column("received_at", Double, nullable=False),
    Column("written", JSON(none_as_null=True)),  # [[written question, text], ...]
)

# A row is one import of a file of votes or labels.
imports = Table(
    "imports",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("file", Text, nullable=False),
    Column("trusted", Boolean, nullable=False),
    Column("changes", BigInteger, nullable=False),
    Column("imported_at", Double, nullable=False),
    Column("undone", Boolean, nullable=False),
    Column("unfinished", Boolean),  # true while a large import is stored part by part, or if that was cut off
)

# A row is one answer that an import changed. It is kept so that the import can be undone, and deleted when it is.
import_changes = Table(
    "import_changes",
    metadata,
    Column("number", ForeignKey("imports.number"), primary_key=True),
    Column("labeler", Integer, primary_key=True),  # -1 for the owner
    Column("item", Integer, primary_key=True),
    Column("question", Integer, primary_key=True),  # for a written one, -1 less its id
    Column("before", JSON(none_as_null=True)),
    Column("after", JSON, nullable=False),
)

# A row is a machine. It stays when the machine is removed.
machines = Table(
    "machines",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),  # a `MachineKind`
    Column("options", JSON, nullable=False),
    Column("removed", Boolean, nullable=False),
    Column("problem", Text),  # why its work has stopped, or NULL
    Column("call_limit", BigInteger, nullable=False),
    Column("calls", BigInteger, nullable=False),  # the items that a language model was asked about
    Column("input_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),  # rises when its predictions change
    Column("counted_calls", BigInteger, nullable=False, server_default="0"),  # those whose tokens were reported
    Column("free_calls", BigInteger, nullable=False, server_default="0"),  # those that were refused, or not sent
    Column("started_calls", BigInteger, nullable=False, server_default="0"),  # two for a pair, and more if asked again
)

# A row is what a machine says about one item and question.
predictions = Table(
    "predictions",
    metadata,
    Column("machine", Integer, ForeignKey("machines.id"), primary_key=True),
    Column("question", Integer, ForeignKey("questions.id"), primary_key=True),
    Column("item", Integer, ForeignKey("items.id"), primary_key=True),
    Column("scores", LargeBinary, nullable=False),  # pairs of a class id and its probability; empty for no answer
    Index("predictions_by_item", "item"),  # or deleting a hidden item would read the whole table
)

# A row is a part of the file that the items came in with their labels, compressed.
given_table = Table(
    "given_table",
    metadata,
    Column("part", Integer, primary_key=True, autoincrement=False),
    Column("content", LargeBinary, nullable=False),
)

# A row is what a language model says under the new instructions that the owner is trying.
draft_predictions = Table(
    "draft_predictions",
    metadata,
    Column("machine", Integer, ForeignKey("machines.id"), primary_key=True),
    Column("question", Integer, ForeignKey("questions.id"), primary_key=True),
    Column("item", Integer, ForeignKey("items.id"), primary_key=True),
    Column("scores", LargeBinary, nullable=False),
    Index("draft_predictions_by_item", "item"),
)

# A row is the asking of a language model about one item, and what came of it beside the scores.
askings = Table(
    "askings",
    metadata,
    Column("machine", Integer, ForeignKey("machines.id"), primary_key=True),
    Column("draft", Boolean, primary_key=True),  # under the new instructions that the owner is trying
    Column("item", Integer, ForeignKey("items.id"), primary_key=True),
    Column("due", Boolean, nullable=False),  # it is to be asked whatever the limit, mostly because the owner says so
    Column("started_at", Double),  # of calls whose outcome is not stored yet
    Column("waits_for", Text),  # while they are under way: what a pause is for, or else empty
    Column("version", Text),  # a digest of the instructions; empty before format 13, and NULL until it has been asked
    Column("failure", Text),  # why its last asking gave no answer
    Column("reason", Text),
    Column("positions", JSON(none_as_null=True)),  # by question: what each order's call picked, 1 for the first side
    Column("own_order", JSON(none_as_null=True)),  # the reply in the item's order, while the other is yet to be asked
    Column("was_example", Boolean, nullable=False),  # the prompt gave its answer away
    Index("askings_by_item", "item"),
)

# A row is one round of the proof that the labels reach their targets. docs/certificates.md explains it.
rounds = Table(
    "rounds",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("classes", Text, nullable=False),  # the classes that it was made for, as a digest
    Column("number", Integer, nullable=False),
    Column("plan", JSON, nullable=False),  # the other fields of a `Round`
    UniqueConstraint("classes", "number"),
)

# A row is some labels that were frozen at one moment, and which of their items go to the owner.
batches = Table(
    "batches",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("classes", Text, nullable=False),
    Column("frozen", LargeBinary, nullable=False),  # a `Batch`, as an archive
)

# A row is some items that were drawn at random, with every item's predictions as of then. docs/numbers.md explains it.
draws = Table(
    "draws",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("imported", Integer),  # the import that brought their labels, if one did
    Column("frozen", LargeBinary, nullable=False),  # a `Draw`, as an archive
)

# A row is an item that has been in the owner's queue.
queued_items = Table(
    "queued_items",
    metadata,
    Column("item", Integer, ForeignKey("items.id"), primary_key=True, autoincrement=False),
    Column("unclear", Boolean, nullable=False),  # the owner can't tell
)

# A row is a time in which a class was merged or deleted, so that the owner could not give it.
class_gaps = Table(
    "class_gaps",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("question", Integer, nullable=False),
    Column("label", Integer, nullable=False),
    Column("instead", Integer),  # the class that its items got meanwhile, or NULL if that could be any
    Column("began_at", Double, nullable=False),
    Column("ended_at", Double),  # NULL while it lasts
    ForeignKeyConstraint(["question", "label"], ["classes.question", "classes.id"]),
)

# A row is an item of the owner's queue that somebody is answering, so that their colleagues get other items.
held_items = Table(
    "held_items",
    metadata,
    Column("item", Integer, ForeignKey("items.id"), primary_key=True, autoincrement=False),
    Column("holder", Text, nullable=False),
    Column("held_until", Double, nullable=False),
)

# A row is a recent answer in the owner's queue, kept so that it can be undone.
queue_answers = Table(
    "queue_answers",
    metadata,
    Column("key", Text, primary_key=True),  # chosen by the page, so that an answer that is sent twice counts once
    Column("item", Integer, ForeignKey("items.id"), nullable=False, index=True),
    Column("answered_at", Double, nullable=False),
    Column("changes", JSON, nullable=False),  # [[question, before, after], ...], each side [decision, examples],
    # or for a written answer as in `import_changes`
    Column("unsure_in", Text),  # if the answer was "can't tell" and has set the item aside, the queue's goal
)

# A row is an item that the owner has left for later while mending likely mistakes.
postponed_items = Table(
    "postponed_items",
    metadata,
    Column("item", Integer, ForeignKey("items.id"), primary_key=True, autoincrement=False),
    Column("postponed_at", Double, nullable=False),
)

# A row is an item whose reports as broken the owner has dismissed. A later report counts again.
dismissed_reports = Table(
    "dismissed_reports",
    metadata,
    Column("item", Integer, ForeignKey("items.id"), primary_key=True, autoincrement=False),
    Column("dismissed_at", Double, nullable=False),
)

# A row is one of the latest bulk actions, kept so that it can be undone.
bulk_actions = Table(
    "bulk_actions",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("question", Integer, nullable=False),
    Column("summary", Text, nullable=False),
    Column("changes", JSON, nullable=False),  # [[item, before, after], ...], each side an `ItemState`
    Column("undone", Boolean, nullable=False),
)

# A row is a certificate as it was issued.
certificates = Table(
    "certificates",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("content", JSON, nullable=False),
)

# The only row names the newest snapshot's file, and holds its summary.
snapshots = Table(
    "snapshots",
    metadata,
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("file", Text, nullable=False),
    Column("summary", JSON, nullable=False),
)

# A row is one labeler's ranked items and planned checks. Rows are few since claims wait while a refit replaces them.
worklists = Table(
    "worklists",
    metadata,
    Column("labeler", Integer, primary_key=True, autoincrement=False),
    Column("ranked", JSON, nullable=False),  # [[item, its votes as the refit saw them], ...]
    Column("checks", JSON, nullable=False),  # [[turn, item], ...]
)

# A row is how far a labeler or an address has used up a rate limit, through all server processes together.
request_counts = Table(
    "request_counts",
    metadata,
    Column("sender", Text, primary_key=True),
    Column("busy_until", Double, nullable=False),  # when its requests would have ended at the allowed rate
)

# A row stands for a small file that processes poll, in a project whose hosts share no folder.
notices = Table(
    "notices",
    metadata,
    Column("name", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
    Column("written_at", Double, nullable=False),
)

# A row names a file of some items' vectors in the project's object store.
feature_parts = Table(
    "feature_parts",
    metadata,
    Column("folder", Text, primary_key=True),  # one for each generation and purpose of vectors
    Column("number", BigInteger, primary_key=True, autoincrement=False),  # in the order of the commits
    Column("file", Text, nullable=False),
)

# A row is a published version of the classifier. Only the latest are kept.
model_versions = Table(
    "model_versions",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("published_at", Double, nullable=False),
    Column("accuracy", Double),  # that it is to keep, or NULL if it answers everything
    Column("live", Boolean, nullable=False),  # it answers the requests that name no version
)

# A row is what a version consists of. It lies apart, since SQLite writes a whole row again when a column changes.
model_files = Table(
    "model_files",
    metadata,
    Column("number", ForeignKey("model_versions.number"), primary_key=True, autoincrement=False),
    Column("labels", LargeBinary, nullable=False),  # the cross-validated `Labels` of the items that trained it
    Column("model", LargeBinary, nullable=False),  # a model file
)

# A row is the digest of a token that can only ask for predictions.
predict_tokens = Table(
    "predict_tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("collects", Boolean, nullable=False),  # the items on which the model abstains join the project
    Column("maker", Text, nullable=False),  # what the log calls them; empty if it was not made through a server
    Column("made_at", Double, nullable=False),
)

# A row is something that has happened, of which webhooks tell.
events = Table(
    "events",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("type", Text, nullable=False),
    Column("data", JSON, nullable=False),
    Column("happened_at", Double, nullable=False),
)

# A row is a state that lasts, such as a stop or a fault, whose beginning was recorded as an event.
known_states = Table(
    "known_states",
    metadata,
    Column("subject", Text, primary_key=True),
    Column("state", Text, nullable=False),
)

# A row says that one receiver gets the project's events.
webhooks = Table(
    "webhooks",
    metadata,
    Column("receiver", Text, primary_key=True),  # a name; only the server's environment has the address
    Column("secret", Text, nullable=False),
    Column("types", JSON(none_as_null=True)),  # of the events that it gets, or NULL for all
    Column("delivered_at", Double),
    Column("failures", Integer, nullable=False),  # tries that have failed since then
    Column("problem", Text),  # why the last of those failed
    Column("given_up", Integer, nullable=False),  # events that it never got
)

# A row is an event that a receiver has yet to get.
deliveries = Table(
    "deliveries",
    metadata,
    Column("key", Text, primary_key=True),  # its `webhook-id`
    Column("event", Serial, ForeignKey("events.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("receiver", Text, ForeignKey("webhooks.receiver", ondelete="CASCADE"), nullable=False),
    Column("tries", Integer, nullable=False),
    Column("due_at", Double, nullable=False),
    Column("held_until", Double, nullable=False),  # by the server that is sending it
)

# A row is the labels as they were given out with one cursor.
label_versions = Table(
    "label_versions",
    metadata,
    Column("number", BigInteger, primary_key=True, autoincrement=False),  # rises by the number of changes
    Column("key", Text, nullable=False),  # random, since a restored project uses the same numbers again
    Column("digests", LargeBinary, nullable=False),  # the newest row has all, and others those that changed next
)
