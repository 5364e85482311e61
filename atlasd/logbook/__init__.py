"""The Logbook: the user's own work, with evidence, as Markdown in a folder that they chose."""
