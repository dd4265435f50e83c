"""Everything that runs without Blender. Nothing here imports bpy."""
