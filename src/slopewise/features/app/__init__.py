"""The command that starts the app."""
