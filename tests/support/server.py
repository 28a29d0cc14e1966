"""The real server on a loopback port: in a thread for tests, or as a process where that is the point."""

import json
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass

import httpx2

from engrain import Engrain
from engrain.catalogue.context import Runtime
from engrain.catalogue.dispatch import Dispatcher, LocalBackend
from engrain.http import serving
from engrain.http.gateway import Gateway
from engrain.settings import Settings
from tests.support.mcp_pipe import ENGRAIN

_DEADLINE_SECONDS = 120


@dataclass
class Served:
    url: str
    gateway: Gateway
    http: httpx2.Client

    @property
    def local(self):
        """The API as whoever opened the server's database directly."""
        return Engrain(Dispatcher(LocalBackend(self.gateway.runtime), self.gateway.settings, client="tests"))

    def token_for_new_user(self, name, **rights):
        self.local.user_add(name=name, **rights)
        return self.local.token_create(user=name)["token"]

    def post(self, operation, token=None, /, **arguments):
        return self.http.post(f"/api/ops/{operation}", json=arguments, headers=bearer(token))


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


def wait_until(happened):
    deadline = time.monotonic() + _DEADLINE_SECONDS
    while not (result := happened()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


@contextmanager
def running_server(port=0, local_token=None, **settings):
    """On the store that ENGRAIN_DB names, unless `db` is given."""
    with (
        closing(Runtime(Settings.load(**settings))) as runtime,
        closing(serving.open_gateway(runtime, "127.0.0.1", local_token)) as gateway,
        serving.listen("127.0.0.1", port) as listener,
    ):
        server, url = serving.http_server(gateway), serving.url_of(listener)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            wait_until(lambda: server.started or not thread.is_alive())
            with httpx2.Client(base_url=url, trust_env=False, timeout=_DEADLINE_SECONDS) as http:
                yield Served(url, gateway, http)
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def server_process(log, *options, env=None):
    """`engrain serve`, writing to the file `log`. Yields the process and its URL once it listens."""

    def announced_url():
        assert process.poll() is None, log.read_text(encoding="utf-8")
        lines = log.read_text(encoding="utf-8").splitlines(keepends=True)
        return next((json.loads(line)["url"] for line in lines if '"listening"' in line and line[-1] == "\n"), None)

    command = [*ENGRAIN, "serve", *(options or ("--port", "0"))]
    with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file, env=env) as process:
        try:
            yield process, wait_until(announced_url)
        finally:
            process.kill()
