"""Runs what a click and `bpy.app.timers` would. Blender does neither without a window."""

import time

import bpy

TIMEOUT_SECONDS = 900
TICK_SECONDS = 0.05


class ManualTimers:
    def __init__(self, monkeypatch):
        self.callbacks = []
        self._monkeypatch = monkeypatch
        monkeypatch.setattr(bpy.app.timers, "register", self._register)

    def _register(self, callback, persistent=False):
        assert persistent, "opening a file would drop the timer"
        self.callbacks.append(callback)

    def click(self, operator_class, **properties):
        """Calls the operator's `invoke` on an instance that Blender creates."""
        with self._monkeypatch.context() as patch:
            patch.setattr(operator_class, "execute", lambda op, context: op.invoke(context, None))
            return getattr(bpy.ops.mambo, operator_class.bl_idname.split(".")[1])(**properties)

    def tick(self):
        self.callbacks = [callback for callback in self.callbacks if callback() is not None]

    def run_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            assert self.callbacks, "every timer ended first"
            assert time.monotonic() < deadline
            time.sleep(TICK_SECONDS)
            self.tick()

    def run_to_completion(self):
        self.run_until(lambda: not self.callbacks)
