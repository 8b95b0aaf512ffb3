"""Readers for the file formats that get checks of their own."""
