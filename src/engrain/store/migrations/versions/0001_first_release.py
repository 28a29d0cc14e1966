"""The first schema, with the implicit workspace and its implicit admin. It is released: never change it."""

import time
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None
ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}


def upgrade() -> None:
    op.create_table(
        "blobs",
        sa.Column("record_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("digest", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("record_id", "digest"),
    )
    op.create_table(
        "clock",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("tx", sa.BigInteger(), nullable=False),
        sa.Column("last_id", sa.BigInteger(), nullable=False),
        sa.Column("last_passage_id", sa.BigInteger(), nullable=False),
        sa.Column("index_generation", sa.Integer(), nullable=False),
        sa.Column("scrub_pending", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "custom_roles",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "facets",
        sa.Column("field", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("value", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("record_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("field", "value", "record_id", "number"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "folder_roles",
        sa.Column("folder_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("role_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("folder_id", "role_id"),
    )
    op.create_table(
        "folders",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("parent_id", sa.BigInteger()),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), server_default="", nullable=False),
        sa.Column("limited", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("deleted", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("folders_by_workspace", "folders", ["workspace_id"])
    op.create_table(
        "memberships",
        sa.Column("user_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("access", sa.Text()),
        sa.Column("joined_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("user_id", "workspace_id"),
    )
    op.create_index("memberships_by_workspace", "memberships", ["workspace_id"])
    op.create_table(
        "models",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("dimensions", sa.Integer(), nullable=False),
        sa.Column("unrelated", sa.Float(), nullable=False),
        sa.Column("paraphrase", sa.Float(), nullable=False),
        sa.Column("embedded_through", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "passages",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("record_id", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("heading_length", sa.Integer(), nullable=False),
        sa.Column("terms", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("passages_by_record", "passages", ["record_id", "number", "length", "id"])
    op.create_table(
        "records",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.Text()),
        sa.Column("key_owner_id", sa.BigInteger(), nullable=False),
        sa.Column("label", sa.Text()),
        sa.Column("source_id", sa.BigInteger()),
        sa.Column("target_id", sa.BigInteger()),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("owner_id", sa.BigInteger(), nullable=False),
        sa.Column("folder_id", sa.BigInteger()),
        sa.Column("review", sa.Text(), nullable=False),
        sa.Column("implied", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.Column("changed_at", sa.BigInteger(), nullable=False),
        sa.Column("deleted_at", sa.BigInteger()),
        sa.Column("erased_at", sa.BigInteger()),
        sa.Column("erased_key", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "links_by_source", "records", ["source_id", "label", "target_id"], **_where("source_id IS NOT NULL")
    )
    op.create_index(
        "links_by_target", "records", ["target_id", "label", "source_id"], **_where("target_id IS NOT NULL")
    )
    for name, end in (("outgoing_by_age", "source_id"), ("incoming_by_age", "target_id")):
        condition = f"{end} IS NOT NULL AND label <> 'ABOUT' AND label <> 'SUPERSEDES'"
        op.create_index(name, "records", [end, "id"], **_where(condition))
    op.create_index(
        "personal_items",
        "records",
        ["workspace_id", "owner_id"],
        **_where("scope = 'personal' AND key IS NOT NULL AND deleted_at IS NULL AND NOT implied"),
    )
    op.create_index("records_by_change", "records", ["changed_at"])
    op.create_index(
        "records_by_creation", "records", ["kind", "workspace_id", "created_at", "id"], **_where("source_id IS NULL")
    )
    op.create_index("records_by_erased_key", "records", ["erased_key"], **_where("erased_key IS NOT NULL"))
    op.create_index("records_by_folder", "records", ["folder_id", "id"], **_where("folder_id IS NOT NULL"))
    op.create_index(
        "records_by_key",
        "records",
        ["key", "workspace_id", "kind", "scope", "key_owner_id"],
        unique=True,
        **_where("key IS NOT NULL"),
    )
    op.create_index("records_by_kind", "records", ["kind", "workspace_id", "id"])
    op.create_index("records_by_label", "records", ["kind", "label", "id"], **_where("label IS NOT NULL"))
    op.create_index(
        "records_by_update", "records", ["kind", "workspace_id", "updated_at", "id"], **_where("source_id IS NULL")
    )
    op.create_table(
        "role_holders",
        sa.Column("user_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("role_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("user_id", "role_id"),
    )
    op.create_table(
        "security_events",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("workspace_id", sa.BigInteger()),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("actor_id", sa.BigInteger(), nullable=False),
        sa.Column("client", sa.Text(), nullable=False),
        sa.Column("details", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("security_events_by_workspace", "security_events", ["workspace_id", "id"])
    op.create_table(
        "spans",
        sa.Column("record_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("tx_to", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("valid_from", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("valid_to", sa.BigInteger(), nullable=False),
        sa.Column("tx_from", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("text_number", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("record_id", "tx_to", "valid_from"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "spans_ending_later", "spans", ["valid_to"], **_where("valid_to > tx_from AND valid_to < 4611686018427387904")
    )
    op.create_index("spans_starting_later", "spans", ["valid_from"], **_where("valid_from > tx_from"))
    op.create_table(
        "tokens",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("user_id", sa.BigInteger(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("limits", sa.Text()),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.Column("revoked_at", sa.BigInteger()),
        sa.Column("session", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("parent_id", sa.BigInteger()),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
    )
    op.create_index("tokens_by_user", "tokens", ["user_id"])
    op.create_table(
        "users",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("folded_name", sa.Text()),
        sa.Column("email", sa.Text()),
        sa.Column("issuer", sa.Text()),
        sa.Column("subject", sa.Text()),
        sa.Column("status", sa.Text(), server_default="active", nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("users_by_name", "users", ["folded_name"])
    op.create_index("users_by_subject", "users", ["subject", "issuer"], unique=True, **_where("subject IS NOT NULL"))
    op.create_table(
        "versions",
        sa.Column("record_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("author_id", sa.BigInteger(), nullable=False),
        sa.Column("client", sa.Text(), nullable=False),
        sa.Column("recorded_at", sa.BigInteger(), nullable=False),
        sa.Column("note", sa.Text()),
        sa.Column("data", sa.Text()),
        sa.PrimaryKeyConstraint("record_id", "number"),
    )
    op.create_index("versions_by_time", "versions", ["recorded_at", "record_id", "number"])
    op.create_table(
        "workspaces",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("settings", sa.Text(), server_default="{}", nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.execute("INSERT INTO clock VALUES (1, 0, 0, 0, 0, false)")
    op.execute("INSERT INTO workspaces (id, name) VALUES (1, 'default')")
    op.execute(f"INSERT INTO users (id, name, created_at) VALUES (1, 'local', {time.time_ns() // 1000})")
