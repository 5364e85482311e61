"""Where is it kept? Errors, config and approvals, git plumbing and both databases."""
