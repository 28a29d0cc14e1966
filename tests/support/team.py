"""A team whose members get their rights as they do on a server: from the store, anew for each call."""

from engrain import Engrain
from engrain.api.methods import Operations
from engrain.catalogue.dispatch import Dispatcher, LocalBackend
from engrain.team import identity


class Member(Operations):
    def __init__(self, runtime, credential, workspace=None, agent=False):
        self.runtime, self.credential, self.workspace, self.agent = runtime, credential, workspace, agent
        self.id = credential.user_id

    def dispatcher(self):
        caller = identity.caller_for(self.runtime.database, self.credential, self.workspace, agent=self.agent)
        client = "agent" if self.agent else "tests"
        return Dispatcher(LocalBackend(self.runtime, caller), self.runtime.settings, client=client)

    def call(self, operation, /, **arguments):
        return self.dispatcher().call(operation, arguments)

    def offered(self):
        return {operation.name for operation in self.dispatcher().offered()}

    def finds(self, query="", **filters):
        return [found["content"] for found in self.memory_search(query=query, **filters)["results"]]

    def over_mcp(self):
        return Member(self.runtime, self.credential, self.workspace, agent=True)

    def within(self, workspace):
        return Member(self.runtime, self.credential, workspace, self.agent)


class Team:
    def __init__(self, runtime):
        self.runtime = runtime
        self.local = self.operator()

    def operator(self, workspace=None):
        """The API as whoever runs `engrain admin` on the database itself."""
        caller = identity.local_caller(self.runtime.database, workspace)
        return Engrain(Dispatcher(LocalBackend(self.runtime, caller), self.runtime.settings, client="tests"))

    def add(self, name, role="member", access=None, workspace=None):
        user = self.operator(workspace).user_add(name=name, role=role, access=access)
        return Member(self.runtime, identity.Credential(user["id"]), workspace)

    def holder_of(self, token):
        return Member(self.runtime, identity.credential_for_token(self.runtime.database, token))
