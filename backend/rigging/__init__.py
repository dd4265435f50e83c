"""Converts motion to the animation channels of one armature. NumPy only; `scene` applies them.

A "joint" is an index into the humanoid's skeleton, and a "bone" is an index into the rig.
"""
