"""Empty databases for tests and benchmarks."""

import uuid
from contextlib import contextmanager
from urllib.parse import urlsplit


@contextmanager
def postgres_database(server_url, template="template0"):
    """The URL of a new database, which is dropped afterwards."""
    import psycopg

    name = f"engrain_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
    finally:
        with psycopg.connect(server_url, autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
