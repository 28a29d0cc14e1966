"""Real git repositories, each with the API as someone who works in it."""

import subprocess
from contextlib import closing
from pathlib import Path

from engrain import Engrain
from engrain.connect import open_dispatcher
from engrain.repo.marker import write_marker
from engrain.settings import Settings

POOL = """import socket


def connect(host):
    link = socket.create_connection((host, 5432))
    link.settimeout(30)
    return link


def close(link):
    link.shutdown(socket.SHUT_RDWR)
    link.close()
"""
CONNECT = "".join(POOL.splitlines(keepends=True)[3:7])
_SETTINGS = "[user]\nname = Ada Lovelace\nemail = ada@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"


class Repo:
    def __init__(self, root, store, stack, new_store):
        self.root, self.store, self._stack, self._new_store = Path(root), store, stack, new_store
        self.api = self.api_in(".")

    @classmethod
    def create(cls, root, store, stack, new_store, *, commit=True, server=None):
        (Path.home() / ".gitconfig").write_text(_SETTINGS, encoding="utf-8")
        subprocess.run(["git", "init", "-q", str(root)], check=True)
        write_marker(root, server=server)
        repo = cls(root, store, stack, new_store)
        repo.write("src/pool.py", POOL)
        repo.write("README.md", "# Shop\n\nSells things over HTTP.\n")
        if commit:
            repo.commit("Start")
        return repo

    def api_in(self, folder):
        dispatcher = open_dispatcher(Settings.load(db=self.store), client="tests", folder=self.root / folder)
        self._stack.enter_context(closing(dispatcher.backend))
        return Engrain(dispatcher)

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, encoding="utf-8", check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text if isinstance(text, bytes) else text.encode())

    def edit(self, path, old, new):
        assert old in self.read(path)
        self.write(path, self.read(path).replace(old, new))

    def commit(self, message="Work"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def status(self):
        return self.git("status", "--porcelain", "--untracked-files=all")

    def clone(self, name="clone", *options, store=None):
        """A teammate's, with an empty store unless one is given."""
        self.git("clone", "-q", *options, self.root.as_uri(), str(self.root.parent / name))
        return self.beside(name, store or self._new_store())

    def beside(self, name, store):
        return Repo(self.root.parent / name, store, self._stack, self._new_store)

    def log(self, title="Time out after 30 seconds", why="The balancer drops idle links at 35.", **more):
        return self.api.log(title=title, why=why, **more)["slug"]

    def why(self, path):
        return slugs(self.api.why(path=path))

    def stale(self):
        return slugs(self.api.stale())

    def holds(self, text):
        """The files under .engrain/ that hold `text`."""
        files = (path for path in (self.root / ".engrain").rglob("*") if path.is_file())
        return [path.relative_to(self.root).as_posix() for path in files if text.encode() in path.read_bytes()]


def slugs(reply):
    return [entry["slug"] for entry in reply["entries"]]
