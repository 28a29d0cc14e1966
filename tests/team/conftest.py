import pytest

from tests.support.team import Team


@pytest.fixture
def team(runtime):
    return Team(runtime)


@pytest.fixture
def admin(team):
    return team.add("Ada", "admin")


@pytest.fixture
def editor(team):
    return team.add("Eve", "editor")


@pytest.fixture
def author(team):
    return team.add("Cam", access="contribute")


@pytest.fixture
def member(team):
    return team.add("Mia")
