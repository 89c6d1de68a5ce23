// Each sentence with its alternatives, to choose from.

import { watchPointer } from "./links.js";
import { alternatives, current, doc, isWaiting } from "./sentences.js";
import { choose } from "./store.js";
import { byId, element, why, words, writing } from "./words.js";

const cards = byId("cards");
let made = 0;

export function showCards() {
  const old = new Map([...cards.children].map((each) => [each.sentence.key, each]));
  const wanted = doc.sentences.map((sentence, index) => {
    const card = old.get(sentence.key) ?? element("div", { class: "card", role: "radiogroup" });
    card.setAttribute("aria-label", `Alternatives for sentence ${index + 1}`);
    card.sentence = sentence;
    fill(card, sentence);
    return card;
  });
  if (wanted.length !== cards.children.length || wanted.some((each, index) => cards.children[index] !== each)) {
    cards.replaceChildren(...wanted);
  }
  byId("alternatives").hidden = !wanted.length;
}

function fill(card, sentence) {
  const chosen = current(sentence);
  const offered = alternatives(sentence);
  const isListed = !chosen || offered.some((each) => each.text === chosen.text);
  const note = sentence.work.problem?.message ?? (isWaiting(sentence) ? "Waiting for its translations…" : "");
  card.rows = isListed ? offered : [...offered, { ...chosen, isExtra: true }];
  const shown = JSON.stringify([card.rows, note]);
  if (card.shown !== shown) {
    const hadFocus = card.contains(document.activeElement);
    const name = `card-${made++}`;
    card.shown = shown;
    card.replaceChildren(
      element("p", { class: "original", ...writing("source") }, ...words(sentence)),
      ...card.rows.map((each, index) => row(each, name, index)),
      ...(note ? [element("p", { class: sentence.work.problem ? "problem" : "original quiet" }, note)] : []),
    );
    if (hadFocus) card.querySelectorAll("input")[card.rows.findIndex((each) => each.text === chosen?.text)]?.focus();
  }
  card.querySelectorAll("input").forEach((radio, index) => (radio.checked = card.rows[index].text === chosen.text));
}

function row(translation, name, value) {
  const origin = translation.isOwn ? "Your own wording, not checked" : "Your earlier choice";
  const note = translation.isExtra ? [element("span", { class: "note quiet" }, element("bdi", { lang: "en" }, origin))] : [];
  const text = element("span", {}, element("span", { class: "wording" }, ...words(translation)), ...why(translation), ...note);
  return element("label", { class: "alternative", ...writing("target") }, element("input", { type: "radio", name, value }), text);
}

export function watchCards(redraw) {
  const found = (node) => {
    const [card, radio] = [node.closest(".card"), node.closest(".alternative")?.querySelector("input")];
    return radio && [card.sentence, card.rows[radio.value]];
  };
  // Not "change": choosing the first one too must keep it there when the variety moves.
  cards.addEventListener("click", ({ target }) => {
    if (!target.matches("input")) return;
    const [sentence, { text, doubts, unplaced, isOwn }] = found(target);
    choose({ [sentence.key]: { text, doubts, unplaced, isOwn } });
    redraw();
  });
  watchPointer(cards, (word) => found(word) && [found(word)[0], found(word)[1].text]);
}
