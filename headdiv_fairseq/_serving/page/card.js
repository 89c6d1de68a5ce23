// The current sentence's alternatives, and the wordings that have lost their sentence.

import { ownWordings } from "./identity.js";
import { watchPointer } from "./links.js";
import { choiceOf, choose, directionName, doc, isStale, wordingsOf } from "./store.js";
import { alternatives, connect, current, doubtedOf, problemOf, server, view } from "./work.js";
import { button, byId, element, explained, why, words, writing } from "./words.js";

const card = byId("card");
let shown = {};

export const currentSentence = () => doc.sentences.find(({ id }) => id === view.current);

// The model's, then an earlier pick that it no longer offers, then the user's own.
function rowsOf(sentence) {
  const [choice, chosen] = [choiceOf(sentence), current(sentence)];
  const isListed = [...alternatives(sentence), ...doubtedOf(sentence)].some(({ text }) => text === chosen?.text);
  const earlier = choice && !choice.isOwn && !isListed ? [{ ...chosen, note: "Your earlier choice" }] : [];
  const own = wordingsOf(sentence).map(({ text, source }) => ({
    ...(choice?.isOwn && text === choice.text ? chosen : { text }),
    source,
    isOwn: true,
    note: source === sentence.text ? "Your own wording" : `Your own wording, for: ${source}`,
  }));
  return [...alternatives(sentence), ...earlier, ...own.sort((one, other) => one.text.localeCompare(other.text))];
}

const isChosen = (sentence, row) => row.text === current(sentence)?.text && Boolean(row.isOwn) === Boolean(choiceOf(sentence)?.isOwn);
const take = (sentence, { text, isOwn, source }) => choose(new Map([[sentence.id, { text, isOwn, source }]]));

export function takeNext(step) {
  const [sentence, rows] = [currentSentence(), currentSentence() ? rowsOf(currentSentence()) : []];
  if (rows.length) take(sentence, rows.at((rows.findIndex((row) => isChosen(sentence, row)) + step) % rows.length));
}

export function accept() {
  const sentence = currentSentence();
  if (sentence && current(sentence)) take(sentence, { text: current(sentence).text, isOwn: choiceOf(sentence)?.isOwn });
}

export function showCard() {
  showSetAside();
  const sentence = currentSentence();
  if (!sentence) return card.replaceChildren(), (shown = { aside: shown.aside });
  const [rows, doubted] = [rowsOf(sentence), doubtedOf(sentence).filter(({ text }) => !alternatives(sentence).some((each) => each.text === text))];
  const state = isStale(sentence) ? "Its source has changed: look at it again." : choiceOf(sentence) ? "Decided." : "";
  const title = `Sentence ${doc.sentences.indexOf(sentence) + 1} of ${doc.sentences.length}`;
  const name = JSON.stringify([rows, doubted, state, title, problemOf(sentence)?.message]);
  if (name !== shown.name) {
    const [hadFocus, opened] = [card.contains(document.activeElement), [...card.querySelectorAll("details[open]")].map((each) => each.title)];
    const reasons = Map.groupBy(doubted, ({ doubts }) => explained([{ kind: doubts[0].kind }]));
    const fold = ([reason, own]) => {
      const made = element("details", { title: reason }, element("summary", { class: "quiet" }, `${own.length} doubted: ${reason}`), ...own.map(rowElement));
      return Object.assign(made, { open: shown.id === sentence.id && opened.includes(reason) });
    };
    card.replaceChildren(
      element("div", { class: "bar" }, element("h2", {}, title), element("span", { class: "quiet" }, state), button({ title: "Ctrl+Enter" }, accept, "Accept")),
      element("div", { role: "radiogroup", "aria-label": title }, ...rows.map(rowElement), ...[...reasons].map(fold)),
      ...footnote(sentence),
    );
    Object.assign(shown, { name, id: sentence.id, hadFocus });
  }
  for (const radio of card.querySelectorAll("input")) radio.checked = isChosen(sentence, radio.row);
  if (shown.hadFocus) card.querySelector("input:checked")?.focus();
  shown.hadFocus = false;
}

function footnote(sentence) {
  const problem = problemOf(sentence) ?? current(sentence)?.problem;
  if (problem) return [element("p", { class: "problem" }, `${problem.message} `, button({}, connect, "Try again"))];
  return alternatives(sentence).length ? [] : [element("p", { class: "quiet" }, "Waiting for its translations…")];
}

function rowElement(row) {
  const note = [row.note, row.isUnchecked && "not checked yet"].filter(Boolean).join(", ");
  const notes = note ? [element("span", { class: "note quiet" }, element("bdi", { lang: "en" }, note))] : [];
  const text = element("span", {}, element("span", { class: "wording" }, ...words(row)), ...why(row), ...notes);
  return element("label", { class: "alternative", ...writing("target") }, Object.assign(element("input", { type: "radio", name: "choice" }), { row }), text);
}

function showSetAside() {
  const offered = new Set(server.model?.languages.flatMap(({ code, targets }) => targets.map((each) => `${code} ${each}`)));
  const wordings = (sentence, isLost) => Object.entries(sentence.choices).flatMap(([name, choice]) => (isLost(name) ? ownWordings(choice) : []));
  const lost = [
    ...doc.shelf.flatMap((each) => wordings(each, () => true)),
    ...doc.sentences.flatMap((each) => wordings(each, (name) => !offered.has(name) && name !== directionName())),
  ];
  const [box, name] = [byId("aside"), JSON.stringify(lost)];
  if (name === shown.aside) return;
  shown.aside = name;
  box.hidden = !lost.length;
  box.querySelector("summary span").textContent = `(${lost.length})`;
  const item = ({ text, source }) => element("li", {}, element("bdi", { class: "wording" }, text), element("bdi", { class: "note quiet" }, source));
  box.querySelector("ul").replaceChildren(...lost.map(item));
}

export function watchCard() {
  // Not "change": choosing the first one too must keep it there when the variety moves.
  card.addEventListener("click", ({ target }) => target.row && take(currentSentence(), target.row));
  watchPointer(card, (word) => [currentSentence(), word.closest(".alternative").querySelector("input").row.text]);
}
