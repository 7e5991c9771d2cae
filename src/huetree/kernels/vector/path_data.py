"""Writing rings of lines and curves as SVG path data: relative, and with no needless character."""

import cython


@cython.final
@cython.cclass
class PathWriter:
    """A node is x and y in hundredths, and 1 for a handle. `text` has room for 26 bytes a node."""

    text: cython.uchar[::1]
    filled: cython.Py_ssize_t
    # The command that further numbers would repeat, and how the last number ended.
    command: cython.uchar
    after_number: cython.bint
    has_point: cython.bint
    x: cython.int
    y: cython.int

    def __init__(self, text: cython.uchar[::1]) -> None:
        self.text = text

    def write(
        self,
        nodes: cython.const[cython.int][:, ::1],
        starts: cython.const[cython.int][::1],
        turns: cython.const[cython.int][::1],
        spans: cython.const[cython.int][:, ::1],
        opens: cython.const[cython.uchar][::1],
        ends: cython.longlong[::1],
    ) -> None:
        """Write a ring for each span of `turns`, and note its end. Some rings open a new path."""
        ring: cython.Py_ssize_t
        turn: cython.int
        with cython.nogil:
            for ring in range(spans.shape[0]):
                if opens[ring]:
                    self.x = self.y = 0
                for turn in range(spans[ring, 0], spans[ring, 1]):
                    arc: cython.int = max(turns[turn], ~turns[turn])
                    node: cython.p_const_int = cython.address(nodes[starts[arc], 0])
                    last: cython.p_const_int = cython.address(nodes[starts[arc + 1] - 1, 0])
                    step: cython.int = 3
                    if turns[turn] < 0:
                        node, last, step = last, node, -3
                    if turn == spans[ring, 0]:
                        self.letter(ord("m"))
                        self.offset(node)
                        self.x, self.y, self.command = node[0], node[1], ord("l")
                    while node != last:
                        node += step
                        if node[2]:
                            self.letter(ord("c"))
                            self.offset(node)
                            self.offset(node + step)
                            node += 2 * step
                            self.offset(node)
                        elif node != last or turn < spans[ring, 1] - 1:
                            self.line(node)
                        self.x, self.y = node[0], node[1]
                self.letter(ord("z"))
                ends[ring] = self.filled

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def line(self, node: cython.p_const_int) -> cython.void:
        if node[1] == self.y:
            self.letter(ord("h"))
            self.number(node[0] - self.x)
        elif node[0] == self.x:
            self.letter(ord("v"))
            self.number(node[1] - self.y)
        else:
            self.letter(ord("l"))
            self.offset(node)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def letter(self, command: cython.uchar) -> cython.void:
        if command != self.command:
            self.put(command)
            self.command, self.after_number = command, False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def offset(self, node: cython.p_const_int) -> cython.void:
        self.number(node[0] - self.x)
        self.number(node[1] - self.y)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def number(self, hundredths: cython.int) -> cython.void:
        whole: cython.int = abs(hundredths) // 100
        part: cython.int = abs(hundredths) % 100
        if hundredths < 0:
            self.put(ord("-"))
        elif self.after_number and not (self.has_point and whole == 0 and part):
            self.put(ord(" "))
        power: cython.int = 1 if whole or not part else 0
        while 0 < power <= whole // 10:
            power *= 10
        while power:
            self.put(ord("0") + whole // power % 10)
            power //= 10
        if part:
            self.put(ord("."))
            self.put(ord("0") + part // 10)
            if part % 10:
                self.put(ord("0") + part % 10)
        self.after_number, self.has_point = True, part != 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def put(self, character: cython.uchar) -> cython.void:
        self.text[self.filled] = character
        self.filled += 1
