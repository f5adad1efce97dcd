"""Networks and their training. Arrays in, arrays out."""
