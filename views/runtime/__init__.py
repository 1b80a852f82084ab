"""A visitor's state, the messages, the Panel component and the server. Pages never import it."""
