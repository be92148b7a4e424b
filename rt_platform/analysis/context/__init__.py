"""What recorded times say outside the speed models. None of it may enter a live band."""
