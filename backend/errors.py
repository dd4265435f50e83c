"""The exception whose message is shown to users."""


class MamboError(Exception):
    """Invalid input or a failure. The message is a complete sentence that names the cause."""
