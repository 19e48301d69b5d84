"""Reading the analyst's own tables, and fitting distributions to samples."""
