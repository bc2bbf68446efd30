"""Worked solutions: `explanation_blocks(derive(estimate, rows), lang)`."""

from slopewise.features.explain.compute.derive import derive
from slopewise.features.explain.document.steps import explanation_blocks, explanation_document

__all__ = ["derive", "explanation_blocks", "explanation_document"]
