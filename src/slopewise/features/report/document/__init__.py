"""The report's sections and sentences."""
