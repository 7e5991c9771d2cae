# A row of a tile is cut into STRIPS equal runs, which are worked on side by side as the lanes of a
# vector. So the pixel at step `i` of strip `s` lies at `i * STRIPS + s`.

cdef enum:
    STRIPS = 16
    VECTOR = 8  # a pixel tries one or two vectors of entries
    RUN_UP = 10  # the steps of the next strip that a blur takes in; beyond them it has faded
    FIXED = -1  # in place of a list of candidates
