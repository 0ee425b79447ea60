"""A user's own data: finds what each column holds, and makes cases of the rows."""
