"""A small class for each family, over the extension's batches."""
