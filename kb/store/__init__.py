"""One SQLite file of threads and all that is derived from them."""

from kb.store.scope import Scope
from kb.store.store import Store

__all__ = ["Scope", "Store"]
