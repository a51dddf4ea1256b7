"""Regression: table → rows → statistics → posterior → fit."""
