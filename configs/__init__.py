"""The templates of the files that Atlas writes for the user."""
