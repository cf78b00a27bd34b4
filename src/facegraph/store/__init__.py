"""The gallery file: SQLite, its migrations, its search index and its export."""
