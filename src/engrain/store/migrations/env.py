"""Alembic's entry point. It runs inside the transaction that `upgrade` holds."""

from alembic import context

from engrain.store.migrations import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
