"""A visitor's state, the messages, the Panel component and the server. It may import any part of `views` but `cli`."""
