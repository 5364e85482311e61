"""A scorer of changes that is learned from verdicts, and only breaks ties between candidates."""
