"""The work behind `atlas g`: everyday git, with what Atlas knows beside it. It needs no model."""
