// How sentences keep their identity while the source changes. These functions change nothing that they are given.
//
// A sentence is {id, text, start, end, choices}. One that leaves the source with choices goes onto the shelf,
// and gives them back to a new sentence with its text.

const SIMILAR = 0.6; // share of their words
const MOST_PICKS = 1000; // on the shelf. Own wordings are never dropped from it.

export const ownWordings = (choice) => [...(choice.isOwn && choice.text.trim() ? [choice] : []), ...(choice.others ?? [])];
const hasOwn = ({ choices }) => Object.values(choices).some((each) => ownWordings(each).length);

// The stretch that an input replaced. Among equal sentences only the caret tells which one that was.
export function editBetween(old, text, selected, caret) {
  const exact = { start: Math.min(selected, caret), oldEnd: old.length - text.length + caret, newEnd: caret };
  const fits = exact.start <= exact.oldEnd && old.startsWith(text.slice(0, exact.start)) && old.endsWith(text.slice(caret));
  if (fits) return exact;
  const most = Math.min(old.length, text.length);
  let [start, tail] = [0, 0];
  while (start < most && old[start] === text[start]) start++;
  while (start + tail < most && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return { start, oldEnd: old.length - tail, newEnd: text.length - tail };
}

export function edited(doc, text, { start, oldEnd, newEnd }) {
  const shift = newEnd - oldEnd;
  const moved = doc.sentences.map((each) => {
    if (each.end <= start) return each;
    if (each.start >= oldEnd) return { ...each, start: each.start + shift, end: each.end + shift };
    const edges = { start: each.start < start ? each.start : newEnd, end: each.end > oldEnd ? each.end + shift : start };
    return { ...each, ...edges, isChanged: true };
  });
  const kept = moved.filter((each) => each.start < each.end);
  return { ...doc, text, sentences: kept, shelf: shelved(doc, new Set(kept.map((each) => each.id))) };
}

// found: the server's sentences, each {text, start, end} and perhaps more.
export function resplit(doc, found) {
  const heirs = byOverlap(doc.sentences, found);
  const shelf = shelved(doc, new Set(heirs.map((each) => each?.id)));
  const counts = occurrences(found);
  const tests = [
    (old, index) => old.text === found[index].text && old.count === counts[index],
    (old, index) => old.text === found[index].text,
    (old, index) => old.isFresh && likeness(old.text, found[index].text) >= SIMILAR,
  ];
  for (const test of tests) {
    found.forEach((_, index) => {
      const place = heirs[index] ? -1 : shelf.findLastIndex((old) => test(old, index));
      if (place >= 0) [heirs[index]] = shelf.splice(place, 1);
    });
  }
  const sentences = found.map((each, index) => ({ ...each, id: heirs[index]?.id ?? Math.random(), choices: heirs[index]?.choices ?? {} }));
  const picks = new Set(shelf.filter((each) => !hasOwn(each)).slice(-MOST_PICKS));
  return { ...doc, sentences, shelf: shelf.filter((each) => hasOwn(each) || picks.has(each)).map((each) => ({ ...each, isFresh: false })) };
}

// For each new sentence the old one that shares most of its place. Of two that were joined, a worked one wins.
function byOverlap(old, found) {
  const pairs = [];
  for (let [one, other] = [0, 0]; one < old.length && other < found.length; old[one].end < found[other].end ? one++ : other++) {
    const shared = Math.min(old[one].end, found[other].end) - Math.max(old[one].start, found[other].start);
    if (shared > 0) pairs.push({ sentence: old[one], index: other, shared });
  }
  pairs.sort((one, other) => hasOwn(other.sentence) - hasOwn(one.sentence) || other.shared - one.shared);
  const [heirs, taken] = [found.map(() => null), new Set()];
  for (const { sentence, index } of pairs) {
    if (!heirs[index] && !taken.has(sentence)) taken.add((heirs[index] = sentence));
  }
  return heirs;
}

function shelved(doc, staying) {
  const counts = occurrences(doc.sentences);
  const leaving = doc.sentences.flatMap(({ id, text, choices }, index) =>
    staying.has(id) || !Object.keys(choices).length ? [] : [{ id, text, choices, count: counts[index], isFresh: true }],
  );
  return [...doc.shelf, ...leaving];
}

function occurrences(sentences) {
  const seen = new Map();
  return sentences.map(({ text }) => seen.set(text, (seen.get(text) ?? 0) + 1).get(text));
}

function likeness(one, other) {
  const [ours, theirs] = [one, other].map((each) => new Set(each.toLowerCase().match(/\p{sc=Han}|[\p{L}\p{N}]+/gu)));
  return (2 * [...ours].filter((each) => theirs.has(each)).length) / (ours.size + theirs.size);
}
