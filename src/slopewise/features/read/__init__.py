"""Reading a file as the models would."""
