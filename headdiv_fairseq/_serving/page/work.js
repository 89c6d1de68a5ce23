// What the server is asked, in which order, and what it has answered.
//
// An answer is kept under all that it depends on, so none is ever shown for another text, language or glossary.

import { call, isOvertaken, newest, onRestart, Problem } from "./api.js";
import { fileData } from "./files.js";
import { resplit } from "./identity.js";
import { choiceOf, direction, directionName, doc, refine, settings, terms } from "./store.js";

const AT_ONCE = 3; // a browser opens six connections, and a click on a word needs some
const [TYPING_PAUSE, RETRY_PAUSE] = [350, 2000]; // ms
const MOST_CHARACTERS = 200000;
const KEPT = 5000; // answers
const UNSPACED_END = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}。！？、，」』）]\S?$/u;

export const server = { model: null, varieties: [], problem: null };
export const view = { current: null, visible: new Set() }; // ids of sentences

const answers = new Map(); // by name: {value} or {problem}
const running = new Map(); // by name: its controller
const splitting = newest();
let split = { name: null, sentences: null };
let [timer, isTyping] = [null, false];
let listeners = {};

export const listen = (given) => (listeners = given);
const splitName = () => JSON.stringify([directionName(), terms(), doc.file, doc.file ? null : doc.text]);
const sameIds = (one, other) => one?.length === other.length && one.every((each, index) => each.id === other[index].id && !other[index].isChanged);
export const isSplit = () => split.name === splitName() && sameIds(split.sentences, doc.sentences);

export async function connect() {
  clearTimeout(timer);
  splitting();
  for (const controller of running.values()) controller.abort();
  running.clear();
  try {
    const model = await call("model");
    for (const [name, { problem }] of answers) if (problem || model.name !== server.model?.name) answers.delete(name);
    const tenths = Array.from({ length: 11 }, (_, index) => index / 10);
    Object.assign(server, { model, problem: null, varieties: model.variety === null ? [] : [...new Set([model.variety, ...tenths])] });
    split = {};
    listeners.connected();
    await splitAgain();
  } catch (error) {
    fail(error);
  }
}

function fail(problem) {
  if (isOvertaken(problem)) return;
  server.problem = problem;
  clearTimeout(timer);
  if (problem.isPassing) timer = setTimeout(connect, RETRY_PAUSE);
  listeners.answered();
}

// After any change to the document or the settings.
export function update(isKey = false) {
  if (!server.model || server.problem?.isPassing) return;
  splitting();
  clearTimeout(timer);
  isTyping = isKey;
  timer = setTimeout(() => splitAgain().catch(fail), isKey ? TYPING_PAUSE : 0);
}

async function splitAgain() {
  isTyping = false;
  if (!isSplit()) {
    const [signal, name] = [splitting(), splitName()];
    const found = await (doc.file ? fileSentences(doc.file, signal) : textSentences(doc.text, signal));
    if (name !== splitName()) return;
    refine(resplit(doc.file ? { ...doc, text: found.text } : doc, found.sentences));
    split = { name, sentences: doc.sentences };
  }
  server.problem = null;
  askMore();
}

async function textSentences(text, signal) {
  if (text.length > MOST_CHARACTERS) {
    throw new Problem(`The text is too long: this page takes ${MOST_CHARACTERS.toLocaleString("en")} characters.`, 400);
  }
  const sentences = [];
  for (let start = 0, part; start < text.length; start += part.length) {
    part = firstPart(text.slice(start), server.model.limits.characters);
    const found = part.trim() ? (await call("sentences", { ...direction(), text: part, glossary: terms() }, signal)).sentences : [];
    // The server counts code points, and JavaScript counts halves of some.
    const places = [start];
    for (const character of part) places.push(places.at(-1) + character.length);
    sentences.push(...found.map((each) => ({ text: each.text, terms: each.terms, start: places[each.start], end: places[each.end] })));
  }
  return { sentences };
}

// As much as the server takes at a time, up to the end of a paragraph if there is one.
function firstPart(text, limit) {
  if (text.length <= limit) return text;
  const parts = [/^[^]*\n\s*\n/, /^[^]*\n/, /^[^]*([.!?]\s|[。！？])/, /^[^]*\s/].map((end) => text.slice(0, limit).match(end)?.[0]);
  return parts.find(Boolean) ?? text.slice(0, limit);
}

export async function fileSentences(file, signal) {
  const asked = { ...direction(), name: file.name, column: file.column, data: await fileData(file), glossary: terms() };
  let text = "";
  const sentences = (await call("document", asked, signal)).sentences.map((each) => {
    const goesOn = /, sentence (?!1$)\d+$/.test(each.location);
    text += text && (goesOn ? " " : "\n\n");
    return { ...each, start: text.length, end: (text += each.text).length };
  });
  return { text, sentences };
}

export const termsIn = (sentence) => terms().filter((term) => sentence.terms?.includes(term.source.normalize().replace(/\s+/g, " ")));
const nameOf = (sentence, ...more) => [directionName(), JSON.stringify(termsIn(sentence)), sentence.text, ...more].join("\0");
const resultOf = (sentence) => (sentence.isChanged ? undefined : answers.get(nameOf(sentence)));

function questions(sentence) {
  const [choice, glossary] = [choiceOf(sentence), termsIn(sentence)];
  const asked = { ...direction(), sentences: [sentence.text], varieties: server.varieties, doubted: true, glossary };
  const found = [[nameOf(sentence), "translate", asked]];
  if (choice && !listed(sentence, choice.text) && (choice.isOwn || resultOf(sentence))) {
    found.unshift([nameOf(sentence, choice.text), "check", { ...direction(), sentence: sentence.text, translation: choice.text, glossary }]);
  }
  return found;
}

// The current sentence goes first, and then those in view.
export function askMore() {
  if (server.model && !server.problem && !isTyping && isSplit()) {
    const rank = ({ id }) => (id === view.current ? 0 : view.visible.has(id) ? 1 : 2);
    const open = doc.sentences.toSorted((one, other) => rank(one) - rank(other)).flatMap(questions).filter(([name]) => !answers.has(name));
    const wanted = new Set(open.map(([name]) => name));
    for (const [name, controller] of running) if (!wanted.has(name)) controller.abort(), running.delete(name);
    for (const question of open) if (running.size < AT_ONCE && !running.has(question[0])) ask(...question);
  }
  listeners.answered();
}

async function ask(name, route, asked) {
  const controller = new AbortController();
  running.set(name, controller);
  try {
    const answer = await call(route, asked, controller.signal);
    answers.set(name, { value: answer.results?.[0] ?? answer });
  } catch (error) {
    if (isOvertaken(error)) return;
    if (error.isPassing || error.status === 403) fail(error);
    else answers.set(name, { problem: error });
  }
  if (answers.size > KEPT + 2 * doc.sentences.length) answers.delete(answers.keys().next().value);
  running.delete(name);
  askMore();
}

export function alternatives(sentence) {
  const { choices = [] } = resultOf(sentence)?.value ?? {};
  return (choices.find((each) => each.variety === settings.variety) ?? choices[0])?.translations ?? [];
}

export const doubtedOf = (sentence) => resultOf(sentence)?.value?.doubted ?? [];
export const problemOf = (sentence) => resultOf(sentence)?.problem;

function listed(sentence, text) {
  const all = resultOf(sentence)?.value?.choices.flatMap((each) => each.translations) ?? [];
  return [...alternatives(sentence), ...all, ...doubtedOf(sentence)].find((each) => each.text === text);
}

// What stands in the translation, with its doubts. Undefined while there is nothing.
export function current(sentence) {
  const choice = choiceOf(sentence);
  if (!choice) return alternatives(sentence)[0];
  const check = answers.get(nameOf(sentence, choice.text));
  return listed(sentence, choice.text) ?? { text: choice.text, doubts: [], ...check?.value, isUnchecked: !check?.value, problem: check?.problem };
}

export const isWaiting = (sentence) => !resultOf(sentence) || Boolean(current(sentence)?.isUnchecked && !current(sentence).problem);
export const shownText = (sentence) => current(sentence)?.text ?? doc.text.slice(sentence.start, sentence.end);

// The source's own text between two sentences. index: of the second, or their number for what follows the last.
export function gapBefore(index) {
  const [before, after] = [doc.sentences[index - 1], doc.sentences[index]];
  const gap = doc.text.slice(before?.end ?? 0, after?.start);
  return before && after && ["", " "].includes(gap) ? (UNSPACED_END.test(shownText(before)) ? "" : " ") : gap;
}

onRestart(connect);
