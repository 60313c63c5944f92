"""The names by which a table's columns are recognised, in files and in DataFrames."""

FILE_COLUMNS = ("file_name", "filename", "file", "image", "path")
ITEM_COLUMNS = ("item", "item_id", "itemid", "task", "task_id", "taskid", "id", *FILE_COLUMNS, "image_id", "photo")
TEXT_COLUMNS = ("text", "sentence")
_PEOPLE = ("labeler", "labeller", "worker", "annotator", "rater", "user")

# The names that a column may have for each role, the likeliest first.
COLUMN_NAMES = {
    "item": ITEM_COLUMNS,
    "labeler": tuple(f"{name}{end}" for name in _PEOPLE for end in ("", "_id", "id", "_name")),
    "label": ("label", "answer", "class", "vote", "category", "response", "annotation", "choice"),
    "question": ("question",),
    "text": TEXT_COLUMNS,
}
VOTE_ROLES = ("item", "labeler", "label")
