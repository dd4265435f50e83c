"""`mambo evaluate`: scores and a contact sheet for a model's validation clips."""
