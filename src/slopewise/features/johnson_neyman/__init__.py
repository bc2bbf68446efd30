"""At which values of a moderator a slope is significant."""
