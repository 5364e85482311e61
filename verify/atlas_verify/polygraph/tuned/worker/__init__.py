"""The program that runs a project's tests in the project's own interpreter.

It needs Python 3.9 and imports only the standard library and the project's test runner, since any
other package may be the one under test. It is loaded under another name, so its imports are
relative.
"""
