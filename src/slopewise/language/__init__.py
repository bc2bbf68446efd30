"""Text in the user's language: catalogues of sentences, with their numbers and maths."""
