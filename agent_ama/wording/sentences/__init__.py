"""The sentence that code writes for a result, from its shape and its rows alone."""
