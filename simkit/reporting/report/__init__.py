"""The report: one page that stands alone, and its tables and plots as files."""
