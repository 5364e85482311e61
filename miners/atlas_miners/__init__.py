"""What do the code and its history say?"""
