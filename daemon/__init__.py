"""The daemon. Importing this package loads nothing, so a relay can borrow `policy` cheaply."""
