// What the user has typed and chosen. It lives in this browser alone, and lasts through a reload.

const NAME = "headdiv-page-1";
const MOST_CHOICES = 1000;
const MOST_UNDOS = 200;
const TYPING_PAUSE = 1000; // ms; keys that come faster are undone together

// chosen: by sentence, {text, doubts, unplaced, isOwn}. terms: by direction, [{source, target}].
export const state = { text: "", source: null, target: null, variety: null, chosen: {}, terms: {}, ...stored() };

const past = [];
const future = [];
let lastTyped = {};

function stored() {
  try {
    return JSON.parse(localStorage.getItem(NAME));
  } catch {
    return {};
  }
}

export function save() {
  try {
    localStorage.setItem(NAME, JSON.stringify(state));
  } catch {
    // Storage is full or turned off, and the page works without it.
  }
}

export const direction = () => ({ source: state.source, target: state.target });
export const terms = () => (state.terms[`${state.source} ${state.target}`] ??= []);
export const canUndo = () => past.length > 0;
export const canRedo = () => future.length > 0;

// changes: by sentence, its new choice, or undefined for none.
export function choose(changes, isTyped = false) {
  const [key] = Object.keys(changes);
  if (!(isTyped && lastTyped.key === key && Date.now() - lastTyped.at < TYPING_PAUSE)) past.push(state.chosen);
  lastTyped = isTyped ? { key, at: Date.now() } : {};
  past.splice(0, past.length - MOST_UNDOS);
  future.length = 0;
  const others = Object.entries(state.chosen).filter(([each]) => !(each in changes));
  const changed = Object.entries(changes).filter(([, choice]) => choice);
  state.chosen = Object.fromEntries([...others, ...changed].slice(-MOST_CHOICES));
  save();
}

function travel(from, to) {
  if (!from.length) return;
  to.push(state.chosen);
  state.chosen = from.pop();
  lastTyped = {};
  save();
}

export const undo = () => travel(past, future);
export const redo = () => travel(future, past);

export function forget() {
  Object.assign(state, { text: "", chosen: {} });
  past.length = future.length = 0;
  save();
}
