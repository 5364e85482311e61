"""What does the user want done? The command line and the daemon.

Of all the names in Atlas's Python packages, only those in `atlasd.api` are public.
"""

__version__ = "0.1.0"
