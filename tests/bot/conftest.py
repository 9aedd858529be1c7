import pytest

from kb import KnowledgeBase


@pytest.fixture
def starter_knowledge(db):
    """The starter cards and the test's store."""
    with KnowledgeBase(db, model="none") as knowledge:
        yield knowledge
