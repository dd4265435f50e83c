"""Registers the add-on's classes and properties with Blender."""

import bpy

from . import api, operators, panels
from .operators import training
from .panels import pin_overlay
from .properties import settings
from .properties.preferences import Preferences

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    [Preferences, *settings.CLASSES, *operators.CLASSES, *panels.CLASSES]
)


def register() -> None:
    """Registers the classes and properties. It imports no NumPy, to keep start-up fast."""
    _register_classes()
    settings.register_properties()
    pin_overlay.register_overlay()


def unregister() -> None:
    """Stops the add-on's processes, and unregisters its classes and properties."""
    api.stop_worker()
    training.stop_training()
    pin_overlay.unregister_overlay()
    settings.unregister_properties()
    _unregister_classes()
