"""Near texts by n-grams and by an encoder's vectors, for every job that needs a shortlist."""
