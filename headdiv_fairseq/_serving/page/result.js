// The translation that the user is putting together. Each sentence can be typed into.

import { point, unpoint, watchPointer } from "./links.js";
import * as panel from "./panel.js";
import { current, doc, gapBefore, isWaiting, length } from "./sentences.js";
import { choose, redo, undo } from "./store.js";
import { byId, element, spanOf, words, writing } from "./words.js";

const result = byId("result");
let refresh = () => {};
let isComposing = false;

const editorOf = (node) => node.closest?.("[contenteditable]");
const textOf = (editor) => current(editor.sentence)?.text ?? "";

// Elements are kept where they can be, since replacing one loses the caret.
export function showResult() {
  const old = new Map([...result.querySelectorAll("[contenteditable]")].map((each) => [each.sentence.key, each]));
  const wanted = doc.sentences.flatMap((sentence, index) => {
    const gap = new Text(gapBefore(index));
    if (!current(sentence)) {
      const attributes = { class: isWaiting(sentence) ? "waiting" : "failed", ...writing("source") };
      return [gap, element("span", attributes, sentence.text)];
    }
    const editor = old.get(sentence.key) ?? element("span", { contenteditable: "plaintext-only", role: "textbox", spellcheck: false });
    editor.setAttribute("aria-label", `Translation of sentence ${index + 1}`);
    editor.sentence = sentence;
    fill(editor);
    return [gap, editor];
  });
  wanted.push(new Text(doc.after));
  const kept = new Set(wanted);
  for (const each of [...result.childNodes]) if (!kept.has(each)) each.remove();
  wanted.forEach((each, index) => result.childNodes[index] === each || result.insertBefore(each, result.childNodes[index] ?? null));
  Object.assign(result, writing("target"));
  if (panel.isOpen() && !result.querySelector(".picked")) panel.close();
}

function fill(editor) {
  const { text, doubts } = current(editor.sentence);
  const shown = JSON.stringify([text, doubts]);
  const hasCaret = document.activeElement === editor;
  if (editor.shown === shown || (hasCaret && isComposing)) return;
  const caret = hasCaret ? caretIn(editor) : null;
  editor.shown = shown;
  editor.replaceChildren(...words({ text, doubts }));
  if (hasCaret) putCaret(editor, caret);
}

// In code points.
function caretIn(editor) {
  const { focusNode, focusOffset } = getSelection();
  if (!editor.contains(focusNode)) return 0;
  const before = new Range();
  before.setStart(editor, 0);
  before.setEnd(focusNode, focusOffset);
  return length(before.toString());
}

function putCaret(editor, offset) {
  const walker = document.createTreeWalker(editor, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); offset -= length(node.data)) {
    if (offset <= length(node.data)) return getSelection().collapse(node, [...node.data].slice(0, offset).join("").length);
  }
  getSelection().collapse(editor, editor.childNodes.length);
}

function wordAtCaret(editor) {
  const all = [...editor.querySelectorAll(".word")];
  const caret = caretIn(editor);
  return all.find((word) => caret < spanOf(word)[1]) ?? all.at(-1);
}

function offerAt(editor, word) {
  const [start] = spanOf(word);
  panel.open(editor.sentence, textOf(editor), word, (choice) => {
    if (choice) choose({ [editor.sentence.key]: choice });
    refresh();
    editor.focus();
    putCaret(editor, start);
  });
}

function typed({ target: editor }) {
  panel.close();
  unpoint();
  editor.shown = null;
  choose({ [editor.sentence.key]: { text: editor.textContent, doubts: [], isOwn: true } }, true);
  refresh();
}

function pressed(event) {
  const editor = editorOf(event.target);
  const key = event.key.toLowerCase();
  if (!editor || event.isComposing) return;
  if ((event.ctrlKey || event.metaKey) && ["z", "y"].includes(key)) {
    (key === "y" || event.shiftKey ? redo : undo)();
    refresh();
  } else if (key === "enter") {
    const word = wordAtCaret(editor);
    if (word) offerAt(editor, word), panel.enter();
  } else if (key === "arrowdown" && panel.isOpen()) {
    panel.enter();
  } else {
    if (key === "escape") panel.close(), unpoint();
    return;
  }
  event.preventDefault();
}

export function watchResult(redraw) {
  refresh = redraw;
  result.addEventListener("input", typed);
  result.addEventListener("keydown", pressed);
  result.addEventListener("compositionstart", () => (isComposing = true));
  result.addEventListener("compositionend", (event) => {
    isComposing = false;
    typed(event);
  });
  result.addEventListener("keyup", ({ key, target }) => {
    const editor = editorOf(target);
    const word = editor && /^(Arrow|Home|End|Tab)/.test(key) && wordAtCaret(editor);
    if (word) point(editor.sentence, textOf(editor), word);
  });
  result.addEventListener("focusout", unpoint);
  result.addEventListener("click", ({ target }) => {
    if (target.matches(".word") && getSelection().isCollapsed) offerAt(editorOf(target), target);
    else panel.close();
  });
  watchPointer(result, (word) => !panel.isOpen() && [editorOf(word).sentence, textOf(editorOf(word))]);
}
