"""Continuous batching: sequences share each forward pass, and may join or leave between steps."""

from collections.abc import Sequence
from itertools import takewhile
from operator import eq

from gtr_ctrl.generation.guidance import ClassifierFreeGuidance
from gtr_ctrl.generation.sequence import SequenceState
from gtr_ctrl.inference.kv_cache import KVCache, Logits, PastKeyValues
from gtr_ctrl.inference.model import Model
from gtr_ctrl.tokenization.compact.features import FeatureRow


class _CacheSlot:
    """One batch entry of the KV cache. With `guidance`, it holds the unconditional copy of `sequence`."""

    def __init__(self, sequence: SequenceState, guidance: ClassifierFreeGuidance | None = None) -> None:
        self.sequence = sequence
        self.guidance = guidance
        self.cached_rows: list[FeatureRow] = []  # rows of the sequence's window that the cache holds
        self.revision = sequence.revision  # of the window that `cached_rows` come from

    def count_new_rows(self) -> int:
        return len(self.sequence.window.rows) - len(self.cached_rows)

    def consume_new_rows(self) -> Sequence[FeatureRow]:
        """Return the input rows that the cache lacks, and count them as cached."""
        rows = self.sequence.window.rows[len(self.cached_rows) :]
        self.cached_rows += rows
        return self._to_input_rows(rows)

    def discard_stale_rows(self, cache: KVCache, index: int) -> None:
        """Keep the cached rows that are still in the window, except its last.

        They are a common prefix and, after a slide, a later run of the same row objects. That run is not recomputed,
        so its keys and values still reflect the evicted bars, like the memory of a Transformer-XL.
        """
        rows, cached_rows = self.sequence.window.rows[:-1], self.cached_rows
        start = _count_equal_rows(cached_rows, rows)
        if start < len(rows):
            stop = next((stop for stop in range(start, len(cached_rows)) if cached_rows[stop] is rows[start]), start)
            if stop > start:
                cache.evict_rows(index, *(len(self._to_input_rows(cached_rows[:end])) for end in (start, stop)))
                del cached_rows[start:stop]
        del cached_rows[_count_equal_rows(cached_rows, rows) :]
        cache.truncate_sequence(index, len(self._to_input_rows(cached_rows)))
        self.revision = self.sequence.revision

    def _to_input_rows(self, rows: list[FeatureRow]) -> Sequence[FeatureRow]:
        return self.guidance.drop_conditioning(rows) if self.guidance else rows


def _count_equal_rows(first: list[FeatureRow], second: list[FeatureRow]) -> int:
    """Return the length of the common prefix."""
    return sum(takewhile(bool, map(eq, first, second, strict=False)))


class DecodingBatch:
    """Started, unfinished sequences that share one KV cache. Its length is their count."""

    def __init__(self, model: Model) -> None:
        self._cache = KVCache(model, 0)
        self._slots: list[_CacheSlot] = []  # in the order of the cache's batch dimension

    def __len__(self) -> int:
        return len(self._get_sequences())

    def add_sequence(self, sequence: SequenceState) -> None:
        self._add_slot(_CacheSlot(sequence))

    def set_multithreaded(self, multithreaded: bool) -> None:
        self._cache.set_multithreaded(multithreaded)

    def move_sequence_to(self, other: DecodingBatch) -> None:
        """Move one sequence with its cached keys and values, which would round differently if recomputed."""
        sequence = self._slots[-1].sequence
        for index in reversed(range(len(self._slots))):
            if self._slots[index].sequence is sequence:
                other._add_slot(self._slots[index], self._cache.get_past(index))
                self._remove_slot(index)

    def decode_step(self) -> list[SequenceState]:
        """Advance sequences by one forward pass. Remove and return those that finished.

        A sequence with several new rows takes a pass of its own, while the others wait.
        """
        self._add_guidance_slots()
        for index, slot in enumerate(self._slots):
            if slot.revision != slot.sequence.revision:
                slot.discard_stale_rows(self._cache, index)
        slot_logits: dict[_CacheSlot, Logits]
        if prefilled_sequences := {slot.sequence for slot in self._slots if slot.count_new_rows() > 1}:
            slot_logits = {
                slot: self._cache.prefill(index, slot.consume_new_rows(), first_output=-1)[0]
                for index, slot in enumerate(self._slots)
                if slot.sequence in prefilled_sequences
            }
        else:
            batch_logits = self._cache.decode_step([slot.consume_new_rows()[0] for slot in self._slots])
            slot_logits = dict(zip(self._slots, batch_logits[:, 0], strict=True))

        logits = {slot.sequence: values for slot, values in slot_logits.items() if not slot.guidance}
        for slot, values in slot_logits.items():
            if slot.guidance:
                slot.guidance.apply_in_place(logits[slot.sequence], values)
        for sequence, sequence_logits in logits.items():
            sequence.advance(sequence_logits)

        self._remove_unused_slots()
        return [sequence for sequence in logits if sequence.is_finished]

    def _get_sequences(self) -> list[SequenceState]:
        return [slot.sequence for slot in self._slots if not slot.guidance]

    def _add_guidance_slots(self) -> None:
        guided_sequences = {slot.sequence for slot in self._slots if slot.guidance}
        for sequence in self._get_sequences():
            if sequence not in guided_sequences and (guidance := sequence.get_guidance()):
                self._add_slot(_CacheSlot(sequence, guidance))

    def _remove_unused_slots(self) -> None:
        for index in reversed(range(len(self._slots))):
            slot = self._slots[index]
            if slot.sequence.is_finished or (slot.guidance and not slot.sequence.get_guidance()):
                self._remove_slot(index)

    def _add_slot(self, slot: _CacheSlot, past: PastKeyValues | None = None) -> None:
        self._slots.append(slot)
        self._cache.add_sequence(past)

    def _remove_slot(self, index: int) -> None:
        """The last slot moves to `index`, as it does in the cache."""
        self._cache.remove_sequence(index)
        self._slots[index] = self._slots[-1]
        self._slots.pop()
