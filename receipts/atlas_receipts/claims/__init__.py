"""The claims of a receipt. Each has a module here, whose `check` turns evidence into a `Claim`."""
