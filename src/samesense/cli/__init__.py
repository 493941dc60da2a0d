"""The command line: parse, call, format. Heavy imports wait until a command needs them."""
