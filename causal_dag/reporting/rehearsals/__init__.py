"""The words and tables of rehearsals."""
