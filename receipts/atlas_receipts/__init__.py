"""What can be claimed, and what has that earned?"""
