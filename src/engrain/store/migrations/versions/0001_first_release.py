"""The first schema, with the implicit workspace and its implicit admin."""

from alembic import op

from engrain import times
from engrain.store import tables

revision = "0001"
down_revision = None


def upgrade() -> None:
    tables.metadata.create_all(op.get_bind())
    op.execute("INSERT INTO clock VALUES (1, 0, 0, 0, 0, false)")
    op.execute("INSERT INTO workspaces (id, name) VALUES (1, 'default')")
    op.execute(f"INSERT INTO users (id, name, created_at) VALUES (1, 'local', {times.wall_clock()})")
