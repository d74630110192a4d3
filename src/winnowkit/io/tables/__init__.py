"""Tables as people save them.

A reader for each format cuts a file into blocks of raw cells. A `Layout` keeps what each column
is, by the rules of `base.kinds`, and turns blocks into examples and labels.

Delimited text goes through the `csv` module, which streams from a pipe in any encoding and knows
the line of every row. Readers that guess for themselves skip rows that do not fit their guess.
"""
