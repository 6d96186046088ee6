"""Tables, pages, plots and files: everything that leaves the program."""
