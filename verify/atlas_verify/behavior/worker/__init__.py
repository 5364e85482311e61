"""What runs in the project's own interpreter: the recorder, and the server of one version.

It needs Python 3.9 and imports only the standard library. It is loaded under another name, so its
imports are relative.
"""
