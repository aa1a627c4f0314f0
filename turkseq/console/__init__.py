"""The owner's whole job in a browser. Like `cli`, it parses, calls an operation and shows the result."""
