"""Carrying signed attribution and receipts between clones, over a git ref of their own."""
