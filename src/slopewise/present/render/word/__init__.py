"""A document as a Word file, with three-line tables and equations that Word can edit."""

from slopewise.present.render.word.pages import to_word

__all__ = ["to_word"]
