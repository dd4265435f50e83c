"""The `mambo` command."""
