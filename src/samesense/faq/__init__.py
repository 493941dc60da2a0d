"""Answer questions from a bank of known ones, or say that there is no answer."""
