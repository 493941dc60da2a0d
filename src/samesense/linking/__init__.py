"""`match`: for each text of one collection, the best of another."""
