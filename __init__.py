"""Mambo animates a character from music. Importing it imports neither bpy nor torch."""


def register() -> None:
    from . import registration

    registration.register()


def unregister() -> None:
    from . import registration

    registration.unregister()
