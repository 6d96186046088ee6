"""Networks and events, and all that they are made from."""
