"""What is wrong with the set-up, and what needs attention: `doctor` and `status`."""
