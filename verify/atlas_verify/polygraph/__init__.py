"""Polygraph: would the tests notice if this change were wrong?"""
