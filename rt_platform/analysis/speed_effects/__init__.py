"""What speed does to achievement scores. These tables rest on times, and feed no band."""
