"""The trainer, and each task's data sets and augmentation."""
