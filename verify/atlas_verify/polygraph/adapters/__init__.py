"""The findings of other mutation tools, as a report of Polygraph."""
