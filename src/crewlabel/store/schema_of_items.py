"""Further indexes of the items."""

from sqlalchemy import Index, text

from crewlabel.store.schema import items

_IS_FILE = text("kind = 'photo' OR kind = 'sound' OR kind = 'video'")

Index("items_by_digest", items.c.digest)
# PostgreSQL's usual index refuses long values, such as a signed address.
Index("items_by_file", items.c.content, sqlite_where=_IS_FILE, postgresql_where=_IS_FILE, postgresql_using="hash")
