// Installed by `followspot connect opencode`. Reports permission prompts and session ends, and never fails.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const folder = "FOLDER";
const REQUEST_MS = 2000;
const AT_EXIT_MS = 500;

async function post(type, properties) {
  const stored = (name) => readFileSync(join(folder, name), "utf8").trim();
  await fetch(`${stored("address")}/api/v1/hooks/opencode`, {
    method: "POST",
    headers: { Authorization: `Bearer ${stored("ingest-token")}`, "Content-Type": "application/json" },
    body: JSON.stringify({ type, properties }),
    redirect: "error",
    signal: AbortSignal.timeout(REQUEST_MS),
  });
}

function reporter() {
  const sessions = new Set();
  const asked = new Map();
  let queue = Promise.resolve();
  return {
    hear(type, { id, requestID, sessionID, tool, source } = {}) {
      if (type === "session.status" || type === "session.step.started") sessions.add(sessionID);
      if (type === "permission.asked") asked.set(id, tool ?? { callID: source?.id });
      else if (type !== "permission.replied") return;
      const about = { sessionID, tool: asked.get(requestID ?? id) };
      asked.delete(requestID);
      queue = queue.then(() => post(type, about)).catch(() => {});
    },
    end() {
      const ends = () => Promise.allSettled([...sessions].map((sessionID) => post("session.ended", { sessionID })));
      return Promise.race([queue.then(ends), new Promise((resolve) => setTimeout(resolve, AT_EXIT_MS).unref())]);
    },
  };
}

/** For OpenCode 1. */
export const Followspot = async () => {
  const { hear, end } = reporter();
  return { event: async ({ event }) => hear(event.type, event.properties), dispose: end };
};

/** For OpenCode 2, whose one server sets a plugin up for each folder. */
function setup(context) {
  const { hear, end } = reporter();
  const stop = new AbortController();
  const listen = async () => {
    for await (const event of context.event.subscribe({ signal: stop.signal })) {
      if (event.location?.directory === context.location.directory) hear(event.type, event.data);
    }
  };
  listen().catch(() => {});
  return async () => {
    stop.abort();
    await end();
  };
}

export default { id: "followspot", server: Followspot, setup };
