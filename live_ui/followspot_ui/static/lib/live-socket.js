import { address, RequestFailed, request } from "./api.js";
import { setClock } from "./clock.js";

/** @typedef {"connecting" | "live" | "lost" | "refused"} Connection */

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 4000;
/** The server pings after 15 quiet seconds, so a longer silence is a connection that died unnoticed. */
const SILENCE_MS = 35_000;

/**
 * Keeps a live feed open until `signal` aborts. After a break it asks for what came after the last cursor.
 * @param {string | URL} route
 * @param {object} listener
 * @param {(frame: any) => void} listener.onFrame Gets every frame but pings.
 * @param {(connection: Connection) => void} listener.onConnection
 * @param {AbortSignal} listener.signal
 * @param {any} [listener.first] A frame that came by another way, for the feed to go on from.
 * @returns {{send: (message: object) => void}} What is sent while the connection is down is dropped.
 */
export function openLive(route, { onFrame, onConnection, signal, first }) {
  /** @type {WebSocket | undefined} */
  let socket;
  /** @type {string | undefined} */
  let cursor;
  let retryMs = FIRST_RETRY_MS;
  let timer = 0;

  /** @type {(ms: number, step: () => void) => void} */
  const after = (ms, step) => {
    clearTimeout(timer);
    timer = setTimeout(step, ms);
  };

  /** @param {any} frame */
  function take(frame) {
    cursor = frame.cursor ?? cursor;
    if (frame.now) setClock(frame.now);
    if (frame.type !== "ping") onFrame(frame);
  }

  function connect() {
    hangUp();
    const url = address(route, { after: cursor });
    url.protocol = url.protocol.replace("http", "ws");
    socket = new WebSocket(url);
    socket.onopen = () => onConnection("live");
    socket.onclose = retry;
    socket.onmessage = ({ data }) => {
      retryMs = FIRST_RETRY_MS;
      after(SILENCE_MS, retry);
      take(JSON.parse(data));
    };
    after(SILENCE_MS, retry);
  }

  function hangUp() {
    clearTimeout(timer);
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    socket = undefined;
  }

  async function retry() {
    hangUp();
    const refused = await isRefused();
    if (signal.aborted || socket) return;
    onConnection(refused ? "refused" : "lost");
    after(retryMs * (0.5 + Math.random() / 2), connect);
    retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
  }

  signal.addEventListener("abort", hangUp);
  addEventListener("online", connect, { signal });
  addEventListener("offline", retry, { signal });
  onConnection("connecting");
  if (first) take(first);
  connect();
  return {
    send(message) {
      if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
    },
  };
}

/** A browser does not tell why a websocket failed, so a plain request finds out whether the token is the cause. */
function isRefused() {
  return request(address("api/v1/sessions", { limit: 1 }), { signal: AbortSignal.timeout(2000) }).then(
    () => false,
    (error) => error instanceof RequestFailed && error.status === 401,
  );
}
