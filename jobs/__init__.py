"""Work that runs outside Blender's process, and can be polled, cancelled and then applied."""
