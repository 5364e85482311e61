"""`atlas connect`: entering Atlas in another agent's settings, and taking it out again."""
