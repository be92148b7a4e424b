"""What a cell may hold and still say nothing."""

# White space, with the no-break and zero-width spaces, byte-order mark and DOS end-of-file mark.
PADDING = " \t\r\n\u00a0\u202f\u200b\ufeff\x1a"
# How R, pandas, Excel and databases write a missing value.
BLANKS = ("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n", "-", "--", "–", "—", ".")
# A subgroup may be called None, but a number, date or yes-or-no cannot be.
NO_VALUE = ("none", "missing")
