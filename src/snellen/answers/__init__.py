"""Answer kinds: one module or package for each form of answer. `kind.py` is the interface."""
