import pytest

from engrain import Engrain
from engrain.cli.app import run


@pytest.fixture
def command(capsys):
    def printed(*arguments):
        run([str(argument) for argument in arguments])
        return capsys.readouterr().out

    return printed


def test_a_skill_is_imported_listed_shown_and_exported(command, tmp_path):
    assert "No skills" in command("skill", "list")
    (tmp_path / "in").mkdir()
    (tmp_path / "in/SKILL.md").write_text("---\nname: ship\ndescription: Release it\n---\nTag it.", encoding="utf-16")
    (tmp_path / "in/run.sh").write_text("make \x1b[2J", encoding="utf-8")
    assert "with 1 bundled file." in command("skill", "import", "in")
    assert "Release it" in command("skill", "list", "release")
    assert "Tag it.\n\nBundled files\n  run.sh" in command("skill", "show", "ship")
    assert command("skill", "show", "ship", "--file", "run.sh") == "make \ufffd[2J\n"
    command("skill", "export", "ship", "out")
    assert (tmp_path / "out/ship/run.sh").read_text(encoding="utf-8") == "make \x1b[2J"
    with pytest.raises(SystemExit, match="replace"):
        command("skill", "import", "in")


def test_entities_are_added_related_merged_and_shown(command):
    with Engrain.open() as memory:
        memory.memory_save("Deploys on Tuesdays", about="pay-svc")
    command("entity", "add", "Payments", "--type", "system")
    command("entity", "add", "Ines", "--type", "Individual", "--aka", "IO")
    assert command("entity", "relate", "io", "owns", "payments") == "Ines -owns-> Payments\n"
    assert "Payments  (System)  also pay-svc" in command("entity", "merge", "pay-svc", "Payments")
    shown = command("entity", "show", "pay-svc")
    assert "Ines -owns-> Payments" in shown and "Deploys on Tuesdays" in shown
    assert "Payments" not in command("entity", "list", "--type", "Individual")
