# Union-find, in which the least member of a set stands for it.

cdef inline int first_of(int* links, int member) noexcept nogil:
    while links[member] != member:
        links[member] = links[links[member]]
        member = links[member]
    return member


cdef inline void join(int* links, int one, int other) noexcept nogil:
    one, other = first_of(links, one), first_of(links, other)
    links[max(one, other)] = min(one, other)
