"""The tables of a workspace."""

from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    false,
)

from crewlabel.store.schema import Serial

VERSION = 2

metadata = MetaData()

# The only row. Writers lock it first, so changes to a workspace happen one at a time.
workspace = Table(
    "workspace",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("version", Integer, nullable=False),
    Column("uid", Text, nullable=False),
    Column("secret", Text, nullable=False),  # signs the cookie that lasts through a single sign-on
    Column("local_url", Text),
    Column("public_url", Text),
    CheckConstraint("id = 1", name="workspace_is_single"),
)

# A row is a person who can sign in, or is invited to.
accounts = Table(
    "accounts",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("name", Text, nullable=False),
    Column("name_key", Text, nullable=False, unique=True),
    Column("password", Text),  # its Argon2 hash
    Column("identity", Text, unique=True),  # the issuer and the subject of OpenID Connect
    Column("admin", Boolean, nullable=False),
    Column("disabled", Boolean, nullable=False),
    Column("inviter", Text),  # the name of the account that knows who this is, having sent them their first link
    Column("verified", Boolean, nullable=False, server_default=false()),  # the name is their address at the provider
    Column("signed_on_at", Double),  # the time of their last single sign-on
)

# A row is the digest of a browser's session, of a link that sets a password, or of one that makes the first account.
account_tokens = Table(
    "account_tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("account", ForeignKey("accounts.id"), index=True),
    Column("expires_at", Double, nullable=False),
    Column("issuer", ForeignKey("accounts.id")),  # who made the link, unless a command did
    CheckConstraint("kind IN ('session', 'link') AND (account IS NOT NULL OR kind = 'link')", name="tokens_kind"),
)

# A row is a recent attempt to sign in that has not succeeded.
attempts = Table(
    "attempts",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("name_digest", Text, nullable=False),  # people type passwords into the wrong field
    Column("address", Text, nullable=False),
    Column("made_at", Double, nullable=False),
)

# A row is a project. Its name is in its addresses and never changes.
projects = Table(
    "projects",
    metadata,
    Column("name", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("outside", Text, unique=True),  # its folder, if that is not among the workspace's own
    Column("archived", Boolean, nullable=False),
)

# A row is an account's role in a project.
members = Table(
    "members",
    metadata,
    Column("project", ForeignKey("projects.name", ondelete="CASCADE"), primary_key=True),
    Column("account", ForeignKey("accounts.id"), primary_key=True),
    Column("role", Text, nullable=False),
    Column("labeler", Integer),  # their number among the project's labelers, once they have one
    CheckConstraint("role IN ('owner', 'reviewer', 'labeler')", name="members_role"),
)

# A row is the digest of a token with which a program acts as one of a project's owners.
api_tokens = Table(
    "api_tokens",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("project", ForeignKey("projects.name", ondelete="CASCADE"), nullable=False),
    Column("account", ForeignKey("accounts.id"), nullable=False),
    Column("title", Text, nullable=False),
    Column("made_at", Double, nullable=False),
)

# A row is the digest of a link that gives a role to whoever opens it, since the name alone does not say who is meant.
role_links = Table(
    "role_links",
    metadata,
    Column("project", ForeignKey("projects.name", ondelete="CASCADE"), primary_key=True),
    Column("name_key", Text, primary_key=True),
    Column("name", Text, nullable=False),  # as the owner typed it
    Column("digest", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("issuer", ForeignKey("accounts.id"), nullable=False),
    Column("expires_at", Double, nullable=False),
    CheckConstraint("role IN ('owner', 'reviewer', 'labeler')", name="role_links_role"),
)

# A row says that links have yet to end in a project's own database: all owner's links, because somebody stopped being
# an owner, or the labeler's link of somebody who was disabled or removed.
revocations = Table(
    "endings",  # as stored workspaces and their backups have it
    metadata,
    Column("id", Serial, primary_key=True),
    Column("project", ForeignKey("projects.name", ondelete="CASCADE"), nullable=False),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),  # their account's
    Column("labeler", Integer),  # their number among the project's labelers, if it is known
    CheckConstraint("kind IN ('owner', 'disabled', 'removed')", name="endings_kind"),
)

# A row says who changed what. It outlasts its project.
log = Table(
    "log",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("made_at", Double, nullable=False),
    Column("actor", Text, nullable=False),
    Column("project", ForeignKey("projects.name", ondelete="SET NULL")),
    Column("project_title", Text),
    Column("change", Text, nullable=False),
    Index("log_by_project", "project", "id"),
)


# The tables that a backup holds. A restored workspace has nobody signed in, and no link that may have been used since.
BACKED_UP = [table for table in metadata.sorted_tables if table not in (account_tokens, attempts, role_links)]
