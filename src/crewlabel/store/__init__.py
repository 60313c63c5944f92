"""All SQL, and the migrations. Functions take an open transaction, `tx`, and never commit.

Writers lock rows in one order, so that they cannot deadlock on PostgreSQL:
a labeler, then that labeler's leases, then the project row, then items.

The statements of a claim and a vote are module constants, since building one takes longer than running it.
"""
