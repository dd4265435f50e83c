"""Pretrained models: the text encoder, Whisper and the voice activity detector."""
