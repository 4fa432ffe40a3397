"""`mfrl exam`: versions of a paper to sit in a room, each with its key."""
