"""The board, graphs and self-contained HTML, for the site and the command line."""
