// Calls to the server, with its failures in plain words.

export class Problem extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }

  // Whether the same call may well work in a moment.
  get isPassing() {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}

export async function call(route, body, signal) {
  const key = sessionStorage.getItem("headdiv-key");
  const headers = { "Content-Type": "application/json" };
  // A header holds bytes, and the server reads them as UTF-8.
  if (key) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
  let response, answer;
  try {
    response = await fetch(`v1/${route}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal });
    answer = await response.json();
  } catch {
    signal?.throwIfAborted();
    throw new Problem("The server does not answer. Your text is kept, and the page will keep trying.");
  }
  signal?.throwIfAborted();
  if (!response.ok) throw new Problem(asSentence(answer.error ?? "the server refused this"), response.status);
  return answer;
}

export const asSentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
export const isOvertaken = (error) => error.name === "AbortError";

// Gives a new signal each time, and aborts the one before.
export function newest() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
