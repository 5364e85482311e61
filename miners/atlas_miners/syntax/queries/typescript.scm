; extraction.py explains the captures.
