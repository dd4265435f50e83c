"""Decides where a character stands for each pin, and how it gets there."""
