"""The species tree's shape, its root and its support. It imports no way of dating."""
