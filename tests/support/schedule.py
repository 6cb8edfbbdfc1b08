"""Made-up recordings of threads that run and wait, as `symd record --wall` would make them."""
from support.perf_data import SOFTWARE, Recording, named_code

MILLISECOND = 10**6
START = 2 * 10**9
EXIT, SWITCH = 4, 14
OUT, PREEMPTED = 1 << 13, 1 << 14
SOFTWARE_EVENTS = {"cpu-clock": 0, "context-switches": 3}


class Schedule(Recording):
    """Stacks are names joined by ";", outermost first. Times are milliseconds from START."""

    def __init__(self, folder, names, events=("cpu-clock", "context-switches"), **layout):
        super().__init__(events, **layout)
        addresses, self.map = named_code(self, folder, *names)
        self.addresses, self.folder, self.planned = dict(zip(names, addresses)), folder, []

    def _attribute(self, name):
        usual = super()._attribute(name)
        if name not in SOFTWARE_EVENTS:
            return usual
        return self.pack("IIQ", SOFTWARE, self.attribute_size, SOFTWARE_EVENTS[name]) + usual[16:]

    def chain(self, stack):
        return [self.addresses[name] for name in reversed(stack.split(";"))]

    def _plan(self, when, write, *arguments, **options):
        self.planned.append((START + round(when * MILLISECOND), write, arguments, options))

    def run(self, stack, start, length, tid=1, period=MILLISECOND):
        """A sample at the start of each millisecond."""
        for when in range(start, start + length):
            self._plan(when, self.sample, *self.chain(stack), tid=tid, period=period)

    def wait(self, stack, start, length, tid=1, is_preempted=False):
        """Without a stack there is no sample. Without a length it never ends."""
        if stack:
            self._plan(start, self.sample, *self.chain(stack), tid=tid, event=1, period=1)
        self._plan(start, self.note, SWITCH, b"", OUT | PREEMPTED * is_preempted, tid=tid)
        if length:
            self._plan(start + length, self.note, SWITCH, b"", 0, tid=tid)

    def end(self, when, tid):
        self._plan(when, self.note, EXIT, self.pack("iiiiQ", 1, 1, tid, 1, 0), tid=tid)

    def inputs(self):
        for time, write, arguments, options in sorted(self.planned, key=lambda step: step[0]):
            write(*arguments, **options, time=time)
        return [self.save(self.folder / "perf.data"), self.map]
