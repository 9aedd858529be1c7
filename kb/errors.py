"""The one exception that reaches users."""


class KbError(Exception):
    """A fault that the user can act on. Its text is one plain sentence that says what to do."""
