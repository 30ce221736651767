# The tests that belong to no plugin.
