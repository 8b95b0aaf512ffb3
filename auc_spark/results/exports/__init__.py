"""A result in the forms that people hand on: CSV, JSON, a workbook and Markdown."""
