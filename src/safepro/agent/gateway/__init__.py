"""The server through which a scaffold reaches its model, and which records what the two say."""
