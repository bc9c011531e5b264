"""The database as migrations see it."""

import sqlite3

from sqlite_utils import Database


class Migrating(Database):
    def executescript(self, sql: str) -> sqlite3.Cursor:
        """In a transaction, sqlite-utils looks for a statement's end after each character, which is slow."""
        cursor, statement = self.conn.cursor(), ""
        for piece in sql.split(";"):
            if sqlite3.complete_statement(statement := f"{statement}{piece};"):
                cursor.execute(statement)
                statement = ""
        return cursor
