"""What is loaded into a project's own test command, to learn more from it than an exit code.

It needs Python 3.9 and imports only the standard library and the project's test runner. It is
copied and loaded under another name, so its imports are relative.
"""
