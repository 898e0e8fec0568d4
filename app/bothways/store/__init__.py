"""The tables, their migrations and every SQL statement."""
