"""The motion generator, its task registry and caches, and the timeline."""
