import pytest
from click.testing import CliRunner

from kb.cli import main
from kb.store import Store
from tests.standins.github import LoopbackGitHub


@pytest.fixture
def hub(monkeypatch):
    """A loopback GitHub that commands are pointed at, with pages small enough to need many."""
    with LoopbackGitHub(page_size=5, comment_cap=15) as hub:
        for name, value in hub.environment().items():
            monkeypatch.setenv(name, value)
        yield hub


@pytest.fixture
def kb(monkeypatch):
    """Runs a command, with no vectors, and checks its exit status."""
    monkeypatch.setenv("KB_MODEL", "none")

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def stored(db):
    """Reads a store's threads, by URL."""

    def read(path=db):
        with Store.open(path) as store:
            return {thread.url: thread for thread in store.threads()}

    return read
