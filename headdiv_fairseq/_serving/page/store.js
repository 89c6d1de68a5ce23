// The document, its one history, and the settings. They live in this browser alone, and all its tabs share them.
//
// A document is {text, file, sentences, shelf, terms}, and is replaced, never changed. terms: by direction, [{source, target}].
// A sentence's choices are by direction too: {text, source, isOwn, others}. `source` is the text that it was chosen
// for, and `others` are the user's own wordings that are not in use.

import { ownWordings } from "./identity.js";

const [DOCUMENT, SETTINGS, VERSION_1] = ["headdiv-document-2", "headdiv-settings-2", "headdiv-page-1"];
const MOST_UNDOS = 300;
const TYPING_PAUSE = 1000; // ms; keys that come faster are undone together

export const EMPTY = { text: "", file: null, sentences: [], shelf: [], terms: {} };
export const settings = { source: null, target: null, variety: null };
export let doc = EMPTY;
export let isUnsaved = false;

const [past, future] = [[], []];
let lastStored = null;
let lastTyped = {};
let changed = () => {};

export const onChange = (listener) => (changed = listener);
export const direction = () => ({ source: settings.source, target: settings.target });
export const directionName = () => `${settings.source} ${settings.target}`;
export const terms = () => doc.terms[directionName()] ?? [];
export const canUndo = () => past.length > 0;
export const canRedo = () => future.length > 0;

function attempt(act) {
  try {
    return act();
  } catch {
    return null;
  }
}

export function load() {
  const old = attempt(() => JSON.parse(localStorage.getItem(VERSION_1)));
  const { source, target, variety } = { ...settings, ...old, ...attempt(() => JSON.parse(localStorage.getItem(SETTINGS))) };
  Object.assign(settings, { source, target, variety });
  doc = stored() ?? (old ? fromVersion1(old) : EMPTY);
}

// It knew a sentence by its direction, its count among equal ones and its text.
function fromVersion1({ text = "", chosen = {}, terms = {} }) {
  const shelf = new Map();
  for (const [key, choice] of Object.entries(chosen)) {
    const [source, target, count, sentence] = JSON.parse(key);
    const name = `${count} ${sentence}`;
    if (!shelf.has(name)) shelf.set(name, { id: Math.random(), text: sentence, count, choices: {} });
    shelf.get(name).choices[`${source} ${target}`] = { text: choice.text, source: sentence, isOwn: Boolean(choice.isOwn) };
  }
  return { ...EMPTY, text, terms, shelf: [...shelf.values()] };
}

// Null unless another tab has written since this one last looked.
function stored() {
  const text = attempt(() => localStorage.getItem(DOCUMENT));
  if (text === lastStored) return null;
  lastStored = text;
  return attempt(() => JSON.parse(text));
}

function catchUp() {
  const theirs = stored();
  if (!theirs) return;
  // Work that could not be stored exists in this tab alone.
  const rescued = isUnsaved ? [...doc.shelf, ...doc.sentences].filter(({ choices }) => Object.keys(choices).length) : [];
  remember();
  doc = { ...theirs, shelf: [...theirs.shelf, ...rescued.map((each) => ({ ...each, id: Math.random() }))] };
  changed();
}

function save() {
  const text = JSON.stringify(doc);
  isUnsaved = !attempt(() => (localStorage.setItem(DOCUMENT, text), (lastStored = text)));
  if (!isUnsaved && localStorage.getItem(VERSION_1)) set({}), localStorage.removeItem(VERSION_1);
  changed();
}

function remember() {
  past.push(doc);
  past.splice(0, past.length - MOST_UNDOS);
  future.length = 0;
  lastTyped = {};
}

// typing: names the place of a key, so that a run of them is one step.
export function commit(changes, typing = null) {
  if (!(typing && lastTyped.typing === typing && Date.now() - lastTyped.at < TYPING_PAUSE)) remember();
  lastTyped = { typing, at: Date.now() };
  doc = { ...doc, ...changes };
  save();
}

// For what follows from the document, as its sentences do. Each tab works that out for itself.
export const refine = (refined) => (doc = refined);

export function set(changes) {
  attempt(() => localStorage.setItem(SETTINGS, JSON.stringify({ ...settings, ...changes })));
  Object.assign(settings, changes);
}

function travel(from, to) {
  if (!from.length) return;
  to.push(doc);
  doc = from.pop();
  lastTyped = {};
  save();
}

export const undo = () => travel(past, future);
export const redo = () => travel(future, past);

// An alternative that was picked for another source no longer counts. The user's own wording does.
export function choiceOf(sentence) {
  const choice = sentence.choices[directionName()];
  return choice && (choice.isOwn || (choice.source === sentence.text && !sentence.isChanged)) ? choice : null;
}

export const isStale = (sentence) => Boolean(choiceOf(sentence)) && (choiceOf(sentence).source !== sentence.text || Boolean(sentence.isChanged));
export const wordingsOf = (sentence) => ownWordings(sentence.choices[directionName()] ?? {});

// chosen: a Map from sentences' ids to {text, isOwn} and perhaps a source. Typing changes a wording, and all else keeps it.
export function choose(chosen, typing = null) {
  const sentences = doc.sentences.map((each) => {
    if (!chosen.has(each.id)) return each;
    const { text, isOwn = false, source = each.text } = chosen.get(each.id);
    const old = each.choices[directionName()] ?? {};
    const others = (typing ? (old.others ?? []) : ownWordings(old)).filter((own) => !(isOwn && own.text === text));
    const choice = { text, source, isOwn, others: others.map((own) => ({ text: own.text, source: own.source })) };
    return { ...each, choices: { ...each.choices, [directionName()]: choice } };
  });
  commit({ sentences }, typing);
}

for (const kind of ["storage", "focus", "pageshow"]) addEventListener(kind, (event) => event.target === window && catchUp());
addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
