"""What is made from the fits. Nothing here feeds a band."""
