"""ChoreoMamba: music in, dance out."""
