"""From a file of examples to a `Matcher`."""
