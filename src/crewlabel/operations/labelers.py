"""The operations that invite, revoke, pause and resume labelers, and those on the project's links."""

from dataclasses import dataclass

from crewlabel.operations.base import Context, Operation
from crewlabel.operations.fields import Names, Text
from crewlabel.project.labelers import crowd_link, invitations, pausing
from crewlabel.project.labelers.invitations import Invitation
from crewlabel.project.labelers.pausing import LabelerReport
from crewlabel.store import people


@dataclass(frozen=True)
class Changed:
    """The names of the labelers whose status changed."""

    changed: list[str]


@dataclass(frozen=True)
class Link:
    """A link that gives access to the project."""

    link: str


@dataclass(frozen=True)
class Invited:
    """A labeler who has a link, or had one that was revoked."""

    labeler: str
    revoked: bool


@dataclass(frozen=True)
class Crowd:
    """Whether there is an open link, and how many people have signed up by one."""

    is_open: bool
    signups: int


class _OnLabelers(Operation):
    labelers: Names


class Invite(_OnLabelers, route="POST invite", log="Made links for labelers"):
    """Make a link for each name. A known name's new link replaces the old one, unless `only_new` skips the name."""

    only_new: bool = False

    def run(self, context: Context) -> list[Invitation]:
        return invitations.invite(context.storage, self.labelers, only_new=self.only_new)


class FindInvited(_OnLabelers, route="POST invited", log=None, when_archived=True):
    """List those of these labelers who were invited before."""

    def run(self, context: Context) -> list[Invited]:
        with context.storage.database.reading() as tx:
            invited = people.invited(tx)
            known = dict.fromkeys(people.by_names(people.read_all(tx), self.labelers).values())
        return [Invited(each.name, each.revoked) for each in known if each.revoked or each.id in invited]


class Revoke(_OnLabelers, route="POST revoke", log="Ended labelers' links", when_archived=True):
    """End these labelers' links. Their votes stay."""

    def run(self, context: Context) -> None:
        invitations.revoke(context.storage, self.labelers)


class Pause(_OnLabelers, route="POST pause", log="Paused labelers"):
    """Give these labelers no more work, and set their votes aside."""

    def run(self, context: Context) -> Changed:
        return Changed(pausing.pause(context.storage, self.labelers))


class Resume(_OnLabelers, route="POST resume", log="Resumed labelers"):
    """Resume paused or flagged labelers. Their votes count again, and only new votes are tested."""

    def run(self, context: Context) -> Changed:
        return Changed(pausing.resume(context.storage, self.labelers))


class ReadEvidence(Operation, route="GET evidence"):
    """Return the evidence on one labeler's quality, as of the last refit."""

    labeler: Text

    def run(self, context: Context) -> LabelerReport:
        return pausing.read_report(context.storage, self.labeler, blind=True)


class ReadCrowd(Operation, route="GET crowd"):
    """Say whether there is an open link for a paid crowd, and how many people have signed up."""

    def run(self, context: Context) -> Crowd:
        with context.storage.database.reading() as tx:
            return Crowd(people.has_open_link(tx), sum(person.crowd for person in people.read_all(tx)))


class OpenCrowdLink(Operation, route="POST crowd/open", log="Made an open link"):
    """Make an open link for a paid crowd, which replaces the previous one."""

    def run(self, context: Context) -> Link:
        return Link(crowd_link.open_link(context.storage))


class CloseCrowdLink(Operation, route="POST crowd/close", log="Closed the open link", when_archived=True):
    """Close the open link, so that nobody else can sign up."""

    def run(self, context: Context) -> None:
        crowd_link.close_link(context.storage)


class CountOwnerLinks(Operation, route="GET owner-links/count"):
    """Return how many of the owner's links are valid."""

    def run(self, context: Context) -> int:
        with context.storage.database.reading() as tx:
            return people.count_owner_tokens(tx)


class MakeOwnerLink(Operation, route="POST owner-links", log="Made an owner's link", gives_access="link"):
    """Make another link to the owner's pages."""

    def run(self, context: Context) -> Link:
        return Link(invitations.owner_link(context.storage))


class RevokeOwnerLinks(Operation, route="POST owner-links/revoke", log="Ended the owner's links", when_archived=True):
    """End all of the owner's links, the caller's included."""

    def run(self, context: Context) -> None:
        invitations.revoke_owner_links(context.storage)
