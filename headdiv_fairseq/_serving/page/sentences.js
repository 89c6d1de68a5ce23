// The text's sentences and their translations, kept in step with the input.

import { call, isOvertaken, newest, Problem } from "./api.js";
import { direction, state, terms } from "./store.js";

const AT_ONCE = 3; // a browser opens six connections, and a click on a word needs some
const UNSPACED_END = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}。！？、，」』）]\S?$/u;

// sentences: [{key, before, text, work}]. work: {choices, problem, controller}, shared by equal sentences.
export const doc = { model: null, varieties: [], sentences: [], after: "", isSplitting: false, problem: null };

const splitting = newest();
let works = new Map();
let changed = () => {};

export const onChange = (listener) => (changed = listener);
export const length = (text) => [...text].length;

// At once on any input, so that no answer to the old one is shown as the new one's.
export function expectUpdate() {
  doc.isSplitting = true;
  return splitting();
}

export async function update() {
  const signal = expectUpdate();
  const limit = doc.model.limits.characters;
  changed();
  try {
    if (length(state.text) > limit) {
      throw new Problem(`The text is too long: this server takes ${limit.toLocaleString("en")} characters at a time.`, 400);
    }
    const isBlank = !state.text.trim();
    take(isBlank ? { sentences: [], after: "" } : await call("sentences", { ...direction(), text: state.text }, signal));
    doc.problem = null;
  } catch (error) {
    if (isOvertaken(error)) return;
    doc.problem = error;
    if (!error.isPassing) take({ sentences: [], after: "" });
  }
  doc.isSplitting = false;
  translateMore();
}

// A sentence that is still there keeps its translations, or its place in the server's queue.
function take({ sentences, after }) {
  const old = works;
  const seen = new Map();
  works = new Map();
  doc.after = after;
  doc.sentences = sentences.map(({ before, text }) => {
    const asked = { ...direction(), sentences: [text], varieties: doc.varieties, glossary: termsIn(text) };
    const name = JSON.stringify(asked);
    if (!works.has(name)) works.set(name, old.has(name) && !old.get(name).problem ? old.get(name) : { asked });
    seen.set(text, (seen.get(text) ?? 0) + 1);
    return { key: JSON.stringify([state.source, state.target, seen.get(text), text]), before, text, work: works.get(name) };
  });
  for (const [name, work] of old) if (works.get(name) !== work) work.controller?.abort();
}

// Those that may match: the server decides, and a plural may change a term's last letter.
export function termsIn(text) {
  const plain = (each) => each.normalize().toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  return terms().filter((term) => plain(text).includes(plain(term.source).replace(/y$/, "")));
}

function translateMore() {
  const open = [...works.values()].filter((work) => !work.choices && !work.problem);
  for (const work of doc.problem ? [] : open.slice(0, AT_ONCE)) if (!work.controller) translate(work);
  changed();
}

async function translate(work) {
  work.controller = new AbortController();
  try {
    work.choices = (await call("translate", work.asked, work.controller.signal)).results[0].choices;
  } catch (error) {
    if (isOvertaken(error)) return;
    if (error.isPassing || error.status === 403) doc.problem = error;
    else work.problem = error;
  }
  work.controller = null;
  translateMore();
}

export function alternatives({ work }) {
  return (work.choices?.find((each) => each.variety === state.variety) ?? work.choices?.[0])?.translations ?? [];
}

export const current = (sentence) => state.chosen[sentence.key] ?? alternatives(sentence)[0];
export const isWaiting = ({ work }) => !work.choices && !work.problem;

export function gapBefore(index) {
  const { before } = doc.sentences[index];
  return before ?? (UNSPACED_END.test(current(doc.sentences[index - 1])?.text ?? "") ? "" : " ");
}

export function wholeText() {
  return doc.sentences.map((each, index) => gapBefore(index) + (current(each) ?? each).text).join("") + doc.after;
}
