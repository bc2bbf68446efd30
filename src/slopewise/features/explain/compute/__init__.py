"""The numbers of a worked solution, and a second computation to check them against."""
