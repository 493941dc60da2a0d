"""Near texts that do not mean the same. `dedupe`, `match` and the FAQ all decide that here."""
