"""What other libraries moved, dropped or changed since TensorFlow 1's day.

`table` lists it all. `moved` offers the old modules and names, and `calls` the old behaviour of
functions that are still there. Only the user's own code sees either.
"""
