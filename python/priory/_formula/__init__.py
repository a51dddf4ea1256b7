"""Wilkinson formulas: text → terms → columns of a design matrix. A formula can run no code."""
