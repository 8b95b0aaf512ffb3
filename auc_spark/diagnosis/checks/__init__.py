"""One file for each question that is put to every model in every segment."""
