"""File formats: each becomes a table of rows."""
