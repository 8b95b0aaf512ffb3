"""What is ranked, in which segments, and where each row goes. The driver decides it once."""
