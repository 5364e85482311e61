"""The command line. A command parses its options, calls one function and shows the result."""
