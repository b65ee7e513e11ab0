// The line to the server. It comes back by itself, and asks only for the console lines that it missed.

import { emit, session } from "./state.js";

const REFUSED = 4400;
const RETRY_MS = [250, 500, 1000, 2000];
const OFFLINE = { ok: false, code: "offline", message: "The server cannot be reached. Nothing was sent." };
const CUT_OFF = { ok: false, code: "offline", message: "The connection broke before the server answered." };

const waiting = new Map();
let socket;
let lastId = 0;
let failures = 0;
let epoch = "";
let seen = 0;

export function connect() {
  const query = new URLSearchParams({ session, epoch, seen });
  socket = new WebSocket(`${location.protocol.replace("http", "ws")}//${location.host}/ws/page?${query}`);
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = ({ code }) => {
    for (const resolve of waiting.values()) resolve(CUT_OFF);
    waiting.clear();
    emit("link", code === REFUSED ? "refused" : "down");
    if (code !== REFUSED) setTimeout(connect, RETRY_MS[failures++] ?? RETRY_MS.at(-1));
  };
}

/** Resolves to `{ok, …}` and never rejects. */
export function ask(action, given = {}) {
  if (socket?.readyState !== WebSocket.OPEN) return Promise.resolve(OFFLINE);
  socket.send(JSON.stringify({ id: ++lastId, action, arguments: given }));
  return new Promise((resolve) => waiting.set(lastId, resolve));
}

/** The same for what belongs to no session. */
export async function lookUp(name, query = {}) {
  try {
    const response = await fetch(`/api/page/${name}?${new URLSearchParams(query)}`);
    return { ...(await response.json()), ok: response.ok };
  } catch {
    return OFFLINE;
  }
}

function receive(message) {
  if (message.type === "answer") {
    waiting.get(message.id)?.(message);
    waiting.delete(message.id);
  } else if (message.type === "hello") {
    if (epoch && epoch !== message.epoch) emit("restarted");
    if (epoch !== message.epoch) seen = 0;
    epoch = message.epoch;
    failures = 0;
    emit("link", "up");
  } else {
    if (message.type === "lines") seen = message.count;
    emit(`server:${message.type}`, message);
  }
}
