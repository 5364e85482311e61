"""What does the user want done? The command line and the daemon.

No name in Atlas's Python packages is a public interface: scripts use the `atlas` command.
"""

__version__ = "0.1.0"
