"""The steps of a worked solution, each in the notation that suits the model."""
