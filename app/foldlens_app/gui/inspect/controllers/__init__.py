"""Jobs and dialogs. The rules are in core, and the results go to the model."""
