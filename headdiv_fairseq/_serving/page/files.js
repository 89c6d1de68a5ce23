// Files in and out. Their bytes wait in this browser's database, since its local storage is small.

import { call, Problem } from "./api.js";
import { direction, doc } from "./store.js";
import { alternatives, current, shownText } from "./work.js";
import { element } from "./words.js";

const MOST_BYTES = 10 * 2 ** 20;

const opened = new Map(); // by id, in base 64; an undo may want any of them

const done = (request) => new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: reject }));

async function shelf() {
  const request = indexedDB.open("headdiv", 1);
  request.onupgradeneeded = () => request.result.createObjectStore("files");
  return (await done(request)).transaction("files", "readwrite").objectStore("files");
}

export async function fileData({ id, name }) {
  const kept = opened.has(id) ? null : await shelf().then((files) => done(files.get("current")), () => null);
  if (kept?.id === id) opened.set(id, kept.data);
  if (!opened.has(id)) throw new Problem(`This browser has not kept ${name}. Open it again, and your wordings come back.`, 400);
  return opened.get(id);
}

let keptId;

// The database holds the document's file and no other.
export function keepFile() {
  const id = doc.file?.id ?? null;
  if (id === keptId || (id && !opened.has(id))) return;
  keptId = id;
  shelf().then((files) => (id ? files.put({ id, data: opened.get(id) }, "current") : files.clear()), () => {});
}

export async function readFile(file) {
  if (file.size > MOST_BYTES) throw new Problem(`${file.name} is larger than ${MOST_BYTES / 2 ** 20} MB. Use the command, headdiv translate.`, 400);
  const [reader, id] = [new FileReader(), Math.random()];
  await new Promise((resolve) => (Object.assign(reader, { onloadend: resolve }), reader.readAsDataURL(file)));
  if (reader.error) throw new Problem(`${file.name} cannot be read.`, 400);
  opened.set(id, reader.result.split(",")[1] ?? "");
  return { id, name: file.name };
}

function rows() {
  return doc.sentences.map((each, index) => {
    const { doubts = [], confidence = null } = current(each) ?? {};
    const translation = current(each) ? shownText(each) : "";
    const others = alternatives(each).map(({ text }) => text).filter((text) => text !== translation);
    return { location: each.location ?? `sentence ${index + 1}`, source: each.text, translation, confidence, doubts, alternatives: others };
  });
}

function offer(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

export async function downloadFile() {
  const { name, column } = doc.file;
  const asked = { ...direction(), name, column, data: await fileData(doc.file), rows: rows() };
  offer(await call("document/write", asked, undefined, "blob"), name.replace(/(\.[^.]*)?$/, `.${direction().target}$1`));
}

export const downloadReview = async () => offer(await call("review", { rows: rows() }, undefined, "blob"), "review.xlsx");
