"""Which slot of an earlier output belongs to which slot of the source. The lock stands between the two."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from rapidfuzz.distance import Indel, Levenshtein

from .._errors import HeaddivError
from .._selection.results import PERSON
from .base import Document, Slot
from .hashes import digest
from .lock import LockedSlot

Links = dict[int, int]  # between the indices of two sequences


@dataclass(frozen=True)
class Pair:
    old: Slot
    locked: LockedSlot | None

    @property
    def is_edited(self) -> bool:
        """Without a lock, whatever stands there is a person's."""
        return self.locked is None or digest(self.old.content) != self.locked.output

    @property
    def is_persons(self) -> bool:
        return self.is_edited or any(text.state == PERSON for text in (self.locked.texts if self.locked else ()))


@dataclass
class Matching:
    pairs: dict[Slot, Pair] = field(default_factory=dict)  # by the source's slot
    left_over: list[Pair] = field(default_factory=list)  # the source has no slot for these
    near: dict[Slot, list[Slot]] = field(default_factory=dict)  # for one of those, the new slots in its place
    # The source's slots that a person has joined, split or removed in the output, with what stands there instead.
    rearranged: dict[Slot, list[Slot]] = field(default_factory=dict)
    locked: dict[Slot, LockedSlot] = field(default_factory=dict)  # of those


def source_hash(slot: Slot) -> str:
    return digest(slot.shape, slot.content, *(text.hash for text in slot.texts))


def text_hashes(slot: Slot) -> list[str]:
    """A translation that the source file brings is part of the source."""
    return [digest(text.hash, *(each.source for each in slot.translations)) for text in slot.texts]


def by_key(document: Document, earlier: Document, locked: Sequence[LockedSlot]) -> Matching:
    """A text whose key was renamed, or that has moved in its list, is found by its words."""
    entries, matching = {each.place: each for each in locked}, Matching()
    olds = {slot.key: Pair(slot, entries.get(slot.key)) for slot in earlier.slots}
    for slot in document.rebuilt(lambda slot: slot.key in entries):
        matching.rearranged[slot] = []
    changed = []
    for slot in (slot for slot in document.slots if slot not in matching.rearranged):
        pair = olds.get(slot.key)
        if pair and (pair.locked is None or pair.locked.source == source_hash(slot)):
            matching.pairs[slot] = olds.pop(slot.key)
        else:
            changed.append(slot)
    by_source = defaultdict(list)
    for key, pair in reversed(olds.items()):
        if pair.locked and pair.locked.texts:
            by_source[pair.locked.source].append(key)
    for slot in changed:
        if keys := by_source.get(source_hash(slot)):
            matching.pairs[slot] = olds.pop(keys.pop())
    for slot in changed:
        if slot not in matching.pairs and slot.key in olds:
            matching.pairs[slot] = olds.pop(slot.key)
    matching.left_over = list(olds.values())
    return matching


def by_position(document: Document, earlier: Document) -> Matching | None:
    """For an output without a lock. None unless it has the source's slots, and the same between them."""
    own, old = ([(slot.shape, each.frame(at)) for at, slot in enumerate(each.slots)] for each in (document, earlier))
    pairs = {slot: Pair(other, None) for slot, other in zip(document.slots, earlier.slots, strict=False)}
    return Matching(pairs) if own == old else None


def by_order(document: Document, earlier: Document, locked: Sequence[LockedSlot]) -> Matching:
    """Refuses an output that a person has rearranged where the source has changed too."""
    in_output, matching = _in_output(earlier, locked), Matching()
    in_source, places = _in_source(document, locked)
    for at, old in in_output.items():
        pair = Pair(earlier.slots[old], locked[at])
        if at in in_source:
            matching.pairs[document.slots[in_source[at]]] = pair
        else:
            matching.left_over.append(pair)
            matching.near[pair.old] = document.slots[places[at].start : places[at].stop]
    taken: set[int] = set()
    for (first, old_first), (last, old_last) in pairwise([(-1, -1), *in_output.items()]):
        entries, olds = range(first + 1, last), range(old_first + 1, old_last)
        if not (entries or olds) and digest(earlier.frame(old_last)) == locked[last].place:
            continue
        nearby = _nearby(document, in_source, places, first, last)
        if not olds and in_source.keys().isdisjoint(entries) and earlier.frame(old_last) in map(document.frame, nearby):
            continue  # the source has had the same change
        starts = [in_source.get(entries.start, 0)] if entries else nearby
        start = next(
            (at for at in starts if at not in taken and _stands_at(document, at, locked[first + 1 : last + 1])), -1
        )
        slots = range(start, start + len(entries))
        if start < 0 or not document.carry_stretch(slots, olds):
            raise HeaddivError(
                f"{earlier.request.name} cannot be matched with {document.request.name} near "
                f"{earlier.slots[olds.start].location}, where a person has changed more than a text: "
                "give it the source's layout there, or pass --overwrite to start afresh"
            )
        taken.update(range(slots.start, slots.stop + 1))
        for at, entry in zip(slots, entries, strict=True):
            matching.rearranged[document.slots[at]] = earlier.slots[olds.start : olds.stop] if at == start else []
            matching.locked[document.slots[at]] = locked[entry]
    return matching


def _in_output(earlier: Document, locked: Sequence[LockedSlot]) -> Links:
    """Where each locked slot is for sure: it is unchanged, or its frame or its neighbours leave no choice."""
    then, now = [each.output for each in locked[:-1]], [digest(slot.content) for slot in earlier.slots[:-1]]
    links = _equal(Levenshtein, then, now)
    lost = {each for at, each in enumerate(then) if at not in links}
    for own, other in list(_between(links, len(then), len(now))):
        if len(own) != len(other) and own and other:
            frames = [locked[at].place for at in own], [digest(earlier.frame(at)) for at in other]
            counts = Counter([*frames[0], *frames[1]])
            links |= {own[a]: other[b] for a, b in _equal(Indel, *frames).items() if counts[frames[0][a]] == 2}
    for own, other in list(_between(links, len(then), len(now))):
        has_moved = any(now[at] in lost for at in other)
        if len(own) == len(other) and not has_moved:
            links.update(zip(own, other, strict=True))
    return dict(sorted(links.items())) | {len(then): len(now)}


def _in_source(document: Document, locked: Sequence[LockedSlot]) -> tuple[Links, dict[int, range]]:
    """Where each locked slot is, even if it has moved or changed. And for any other, the slots in its place."""
    then, now = [each.source for each in locked[:-1]], list(map(source_hash, document.slots[:-1]))
    links = _equal(Indel, then, now)
    stretches = list(_between(links, len(then), len(now)))
    gone = [at for own, _ in stretches for at in own]
    new = [at for _, other in stretches for at in other]
    # By all that it holds, or else by one of its texts.
    signs: list[tuple[Callable[[LockedSlot], list[str]], Callable[[int], list[str]]]] = [
        (lambda entry: [entry.source], lambda at: [now[at]]),
        (lambda entry: [text.hash for text in entry.texts], lambda at: text_hashes(document.slots[at])),
    ]
    for of_entry, of_slot in signs:
        free, taken = defaultdict(list), set(links.values())
        for at in (at for at in reversed(new) if at not in taken):
            for sign in of_slot(at):
                free[sign].append(at)
        for at in (at for at in gone if at not in links):
            found = (place for sign in of_entry(locked[at]) for place in reversed(free[sign]) if place not in taken)
            if (place := next(found, None)) is not None:
                links[at] = place
                taken.add(place)
    places, taken = {}, set(links.values())
    for own, other in stretches:
        gone, new = [at for at in own if at not in links], [at for at in other if at not in taken]
        if len(gone) == len(new):
            links.update(zip(gone, new, strict=True))
        places.update(dict.fromkeys(own, other))
    return links | {len(then): len(now)}, places


def _equal(metric: object, one: list[str], other: list[str]) -> Links:
    blocks = metric.opcodes(one, other).as_matching_blocks()  # type: ignore[attr-defined]
    return {block.a + at: block.b + at for block in blocks for at in range(block.size)}


def _between(links: Links, count: int, other_count: int) -> Iterator[tuple[range, range]]:
    """What lies between links that keep their order."""
    for (start, other_start), (end, other_end) in pairwise([(-1, -1), *sorted(links.items()), (count, other_count)]):
        if end - start > 1 or other_end - other_start > 1:
            yield range(start + 1, end), range(other_start + 1, other_end)


def _nearby(document: Document, in_source: Links, places: dict[int, range], first: int, last: int) -> list[int]:
    """The source's frames that may be the one between these two locked slots. A file's edges stay its edges."""
    end = len(document.slots) - 1
    if first < 0 or in_source.get(last) == end:
        return [0] if first < 0 else [end]
    after = in_source[first] + 1 if first in in_source else places[first].start
    before = in_source[last] if last in in_source else places[last].stop
    return [at for at in (after, before, *range(after, before)) if 0 < at < end]


def _stands_at(document: Document, start: int, locked: Sequence[LockedSlot]) -> bool:
    """Whether the source has these frames from there on, and between them these slots but the last, unchanged."""
    slots = document.slots[start : start + len(locked)]
    frames = [digest(document.frame(start + at)) for at in range(len(slots))]
    is_same = list(map(source_hash, slots[:-1])) == [each.source for each in locked[:-1]]
    return is_same and frames == [each.place for each in locked]
