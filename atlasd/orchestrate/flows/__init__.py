"""Flows: a requirement taken through a workflow's steps, each of them a child agent."""
