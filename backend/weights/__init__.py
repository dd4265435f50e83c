"""The shipped model files, and the model file format."""
