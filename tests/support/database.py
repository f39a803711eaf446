"""Looks into a home's database."""

import sqlite3
from contextlib import closing


def check_database(kriger):
    kriger("shutdown")
    with closing(sqlite3.connect(kriger.home / "kriger.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []
