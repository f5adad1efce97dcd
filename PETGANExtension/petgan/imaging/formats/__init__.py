"""One reader for each kind of scan file. `imaging.reading` chooses among them."""
