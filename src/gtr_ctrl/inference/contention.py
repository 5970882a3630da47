"""Detecting that other programs occupy the CPUs, from the duration of decoding steps."""

_PROBE_PERIOD = 32  # decoding steps
_SMOOTHING = 0.1  # the weight of the latest step in a moving average
_MAX_SLOWDOWN = 1.25  # above timing noise, and below the slowdown of about 2 when one of two CPUs is busy


class ContentionMonitor:
    """Compares single-threaded and multithreaded steps. The latter stall whenever a worker thread is descheduled."""

    def __init__(self) -> None:
        self._mean_seconds: dict[bool, float] = {}  # of a step, by whether it was multithreaded
        self._step_count = 0

    @property
    def is_contended(self) -> bool:
        means = self._mean_seconds
        return len(means) == 2 and means[True] > _MAX_SLOWDOWN * means[False]

    def should_multithread_step(self) -> bool:
        """Return the mode of the next step: the preferred one, or periodically the other, to update its average."""
        is_probe = self._step_count % _PROBE_PERIOD == 0
        return self.is_contended if is_probe else not self.is_contended

    def record_step(self, is_multithreaded: bool, seconds: float) -> None:
        mean = self._mean_seconds.get(is_multithreaded, seconds)
        self._mean_seconds[is_multithreaded] = mean + _SMOOTHING * (seconds - mean)
        self._step_count += 1
