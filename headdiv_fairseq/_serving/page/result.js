// The translation. It is one text to the browser, so it selects and copies as any other, but every edit goes through the store.

import { editBetween } from "./identity.js";
import { point, unpoint, watchPointer } from "./links.js";
import * as panel from "./panel.js";
import { choiceOf, choose, doc, isStale } from "./store.js";
import { askMore, current, gapBefore, problemOf, shownText, view } from "./work.js";
import { byId, element, words, writing } from "./words.js";

const result = byId("result");
const spans = new Map(); // by the sentence's id
let composing = null; // the selection at which an input method began
let drawn = ""; // the text that was last put there
let goTo = () => {};

const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) view.visible[isIntersecting ? "add" : "delete"](target.sentence.id);
  askMore();
}, { root: byId("result-pane") });

export const wholeText = () => doc.sentences.map((each, index) => gapBefore(index) + shownText(each)).join("") + gapBefore(doc.sentences.length);

export function showResult() {
  if (composing) return;
  const selection = document.activeElement === result ? selected()?.map(anchored) : null;
  let hasChanged = false;
  const wanted = doc.sentences.flatMap((sentence, index) => {
    if (!spans.has(sentence.id)) spans.set(sentence.id, Object.assign(element("span", {}), { gap: new Text() }));
    const span = Object.assign(spans.get(sentence.id), { sentence, gapText: gapBefore(index), text: shownText(sentence) });
    if (!span.isConnected) watcher.observe(span);
    if (span.gap.data !== span.gapText) span.gap.data = span.gapText;
    hasChanged = fill(span, sentence) || hasChanged;
    return [span.gap, span];
  });
  result.last ??= new Text();
  if (result.last.data !== gapBefore(doc.sentences.length)) result.last.data = gapBefore(doc.sentences.length);
  wanted.push(result.last);
  const [kept, children] = [new Set(wanted), [...result.childNodes]];
  if (wanted.length !== children.length || wanted.some((each, index) => each !== children[index])) {
    result.replaceChildren(...wanted);
    for (const [id, span] of spans) if (!kept.has(span)) spans.delete(id), view.visible.delete(id), watcher.unobserve(span);
    hasChanged = true;
  }
  Object.assign(result, writing("target"));
  drawn = wholeText();
  if (selection && hasChanged) select(...selection.map(offsetNow));
  if (panel.isOpen() && !result.querySelector(".picked")) panel.close();
}

function fill(span, sentence) {
  const [translation, { text }] = [current(sentence), span];
  const kinds = {
    sentence: true,
    current: sentence.id === view.current,
    waiting: !translation,
    failed: !translation && problemOf(sentence),
    decided: choiceOf(sentence) && !isStale(sentence),
    stale: isStale(sentence),
    doubtful: translation?.doubts.length,
  };
  const name = Object.keys(kinds).filter((each) => kinds[each]).join(" ");
  if (span.className !== name) span.className = name;
  const shown = JSON.stringify([text, translation?.doubts]);
  if (span.shown === shown) return false;
  span.shown = shown;
  span.replaceChildren(...(translation ? words({ text, doubts: translation.doubts }) : [text]));
  return true;
}

function offsetOf(node, offset) {
  const before = new Range();
  before.setStart(result, 0);
  before.setEnd(node, offset);
  return before.toString().length;
}

function selected() {
  const { anchorNode, anchorOffset, focusNode, focusOffset } = getSelection();
  const isInside = result.contains(anchorNode) && result.contains(focusNode);
  return isInside ? [offsetOf(anchorNode, anchorOffset), offsetOf(focusNode, focusOffset)] : null;
}

function select(anchor, focus = anchor) {
  const place = (offset) => {
    const walker = document.createTreeWalker(result, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); offset -= node.length) if (node.length && offset <= node.length) return [node, offset];
    return [result, result.childNodes.length];
  };
  getSelection().setBaseAndExtent(...place(anchor), ...place(focus));
}

// Each sentence as it is drawn, with its place in the whole translation. An answer may have come since.
function placed() {
  let end = 0;
  return doc.sentences.map((sentence) => {
    const { gapText = "", text = "" } = spans.get(sentence.id) ?? {};
    const start = end + gapText.length;
    end = start + text.length;
    return { sentence, start, end, old: text };
  });
}

// Where two sentences touch, the current one keeps the caret.
function sentenceAt(offset) {
  const all = placed();
  const touching = all.filter(({ start, end }) => start <= offset && offset <= end);
  return touching.find(({ sentence }) => sentence.id === view.current) ?? touching.at(-1) ?? all.findLast(({ start }) => start <= offset) ?? all[0];
}

// A place stays with its sentence, also if a translation before it comes or changes.
function anchored(offset) {
  const own = sentenceAt(offset);
  return { id: own?.sentence.id, within: offset - own?.start, offset };
}

function offsetNow({ id, within, offset }) {
  const own = placed().find(({ sentence }) => sentence.id === id);
  return own ? own.start + within : offset;
}

export function putCaretIn(id, offset = 0) {
  result.focus({ preventScroll: true });
  select(placed().find(({ sentence }) => sentence.id === id).start + offset);
}

// What lies between sentences belongs to the source, and stays.
function replace(from, to, typed) {
  const covered = placed().filter(({ start, end }) => start < to && from < end && from < to);
  const touched = covered.length ? covered : [sentenceAt(from)].filter((each) => each && typed);
  if (!touched.length) return select(from);
  const changes = touched.map(({ sentence, start, old }, index) => {
    const text = old.slice(0, Math.max(from - start, 0)) + (index ? "" : typed) + old.slice(Math.max(to - start, 0));
    return [sentence.id, { text, isOwn: true }];
  });
  const [{ sentence, start, end }] = touched;
  // A whole wording that one stroke replaces stays in its sentence's list.
  const isWhole = touched.length > 1 || (from <= start && end <= to && end - start > 1);
  panel.close();
  unpoint();
  view.current = sentence.id;
  choose(new Map(changes), isWhole ? null : `translation ${sentence.id}`);
  putCaretIn(sentence.id, Math.min(Math.max(from, start), end) - start + typed.length);
}

function typed(event) {
  if (composing || event.inputType.startsWith("history")) return;
  event.preventDefault();
  const [range] = event.getTargetRanges();
  const ends = range ? [offsetOf(range.startContainer, range.startOffset), offsetOf(range.endContainer, range.endOffset)] : selected();
  const text = (event.data ?? event.dataTransfer?.getData("text/plain") ?? "").replace(/\s*[\r\n]\s*/g, " ");
  const isEdit = event.inputType.startsWith("delete") || (event.inputType.startsWith("insert") && text);
  if (ends && isEdit && !/Dr(ag|op)$/.test(event.inputType)) replace(Math.min(...ends), Math.max(...ends), text);
}

// After an input method or an extension has written into the elements themselves, which are then made anew.
function readBack() {
  const [text, caret] = [result.textContent, selected()?.[1] ?? -1];
  const [old, { start, oldEnd, newEnd }] = [drawn, editBetween(drawn, text, composing ? Math.min(...composing) : 0, composing ? caret : -1)];
  composing = null;
  for (const span of spans.values()) span.shown = null;
  result.replaceChildren();
  if (text !== old) replace(start, oldEnd, text.slice(start, newEnd).replaceAll("\u00a0", " "));
  showResult();
  if (text === old) select(Math.max(caret, 0));
}

function wordAtCaret() {
  const caret = selected()?.[1] ?? 0;
  const all = [...(spans.get(sentenceAt(caret)?.sentence.id)?.querySelectorAll(".word") ?? [])];
  return all.find((word) => caret < offsetOf(word, 1)) ?? all.at(-1);
}

const sentenceOf = (word) => word.closest(".sentence").sentence;

function offerAt(word) {
  const [{ id }, offset] = [sentenceOf(word), offsetOf(word, 0) - offsetOf(word.closest(".sentence"), 0)];
  panel.open(sentenceOf(word), word, (text) => {
    if (text !== undefined) choose(new Map([[id, { text, isOwn: true }]]));
    putCaretIn(id, offset);
  });
}

function followCaret() {
  const found = selected() && sentenceAt(selected()[1]);
  if (found) goTo(found.sentence.id, "result");
}

export function watchResult(given) {
  goTo = given;
  result.addEventListener("beforeinput", typed);
  result.addEventListener("compositionstart", () => (composing = selected() ?? [0, 0]));
  result.addEventListener("compositionend", readBack);
  result.addEventListener("input", () => composing || result.textContent === drawn || readBack());
  result.addEventListener("keydown", (event) => {
    if (event.key === "Escape") panel.close(), unpoint();
    if (event.key !== "Enter" || event.isComposing || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    followCaret();
    if (wordAtCaret()) offerAt(wordAtCaret()), panel.enter();
  });
  result.addEventListener("keyup", ({ key, altKey }) => {
    if (altKey || !/^(Arrow|Home|End|Tab|Page)/.test(key)) return;
    followCaret();
    if (wordAtCaret()) point(sentenceOf(wordAtCaret()), shownText(sentenceOf(wordAtCaret())), wordAtCaret());
  });
  result.addEventListener("focusout", unpoint);
  result.addEventListener("click", ({ target }) => {
    target.closest(".sentence") ? goTo(sentenceOf(target).id, "result") : followCaret();
    if (target.matches(".word") && getSelection().isCollapsed) offerAt(target);
    else panel.close();
  });
  watchPointer(result, (word) => [sentenceOf(word), shownText(sentenceOf(word))]);
}
