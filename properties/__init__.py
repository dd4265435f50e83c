"""What Blender stores: scene settings, preferences and the bone map."""
