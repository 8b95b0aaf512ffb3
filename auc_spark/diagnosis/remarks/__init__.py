"""One file for each thing that is said of a run as a whole."""
