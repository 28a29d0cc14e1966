"""`engrain admin`."""

import json
import re
import shlex

import pytest

from engrain.cli.app import run
from tests.support.team import Team


def test_a_new_database_gets_a_user_and_a_token_in_one_go(cli):
    cli("admin", "add-user", "Zoë", "--role", "editor", "--access", "read")
    assert re.fullmatch(r"engrain_pat_\w{64}\n", cli("admin", "token", "zoë").stdout)
    assert "add-user" in cli("admin", "token", "nobody", status=1).stderr


@pytest.fixture
def admin_command(location, capsys):
    def command(line):
        run(["admin", *shlex.split(line)])
        return capsys.readouterr().out

    return command


def test_every_command_does_its_job(admin_command, runtime):
    team = Team(runtime)
    for line, expected in [
        ("add-user ann --role admin", "admin, with access level contribute"),
        ("add-user bob --email bob@example.com", "member, with access level personal"),
        ("set-user bob@example.com --access contribute", "contribute"),
        ("role create finance", "Created"),
        ("role assign finance ann bob", "Gave"),
        ("role unassign finance ann", "Took"),
        ("role list", r"finance +1"),
        ("folder create Co/Money", "Co/Money .* everyone"),
        ("folder rename Money Finance", "Co/Finance"),
        ("folder describe Finance Budgets", "Budgets"),
        ("folder move Finance /", r"\d +Finance"),
        ("folder limit Finance finance", "admins, finance"),
        ("folder limit Co", "admins"),
        ("folder open Co", "everyone"),
        ("folder delete Co", "the top"),
        ("folder list", "Finance"),
        ("add-workspace labs", "/mcp/labs"),
        ("workspaces", "default\nlabs"),
        ("settings --workspace labs --memory off --user-quota 5", r"memory +off(.|\n)*user-quota +5"),
        ("settings", r"memory +on"),
        ("add-user bob --workspace labs", "Added bob"),
        ("users b", r"bob@example.com +member +contribute +finance"),
    ]:
        assert re.search(expected, admin_command(line)), line

    token = json.loads(admin_command("token bob --label laptop --days 7 --limit write --json"))
    bob = team.holder_of(token["token"])
    good, bad = (bob.memory_save(content=text, scope="organization")["proposal_id"] for text in ("Good", "Bad \x1b[2J"))
    bob.memory_save(content="Private")
    assert "\x1b" not in admin_command("review list")
    for line, expected in [
        ("review list", r"from bob(.|\n)*\+ content: Good"),
        (f"review approve {good}", "Approved"),
        (f"review reject {bad} --reason Noise", "Rejected"),
        ("review list --status rejected", "reason: Noise"),
        (f"review erase {bad}", "Erased proposal"),
        ("review list", "None"),
        (f"revoke {token['id']}", "Revoked"),
        ("tokens bob", "laptop +write .* revoked"),
        ("deactivate bob", "Deactivated"),
        ("activate bob", "Activated"),
        ("erase bob", "erased: 1"),
        ("role delete finance", "Deleted"),
        ("remove-user bob", "Removed"),
        ("delete-user bob", "Deleted"),
        ("log --event memory_erased --limit 1", "MEMORY_ERASED +local +deleted user"),
    ]:
        assert re.search(expected, admin_command(line)), line
    with pytest.raises(SystemExit, match="no workspace of that name"):
        admin_command("users --workspace nowhere")
