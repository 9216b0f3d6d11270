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

export const Followspot = async () => {
  const sessions = new Set();
  const asked = new Map();
  let queue = Promise.resolve();
  return {
    event: async ({ event }) => {
      const { id, requestID, sessionID, tool } = event.properties ?? {};
      if (event.type === "session.status") sessions.add(sessionID);
      if (event.type === "permission.asked") asked.set(id, tool);
      else if (event.type !== "permission.replied") return;
      const about = { sessionID, tool: asked.get(requestID ?? id) };
      asked.delete(requestID);
      queue = queue.then(() => post(event.type, about)).catch(() => {});
    },
    dispose: () => {
      const ends = () => Promise.allSettled([...sessions].map((sessionID) => post("session.ended", { sessionID })));
      return Promise.race([queue.then(ends), new Promise((resolve) => setTimeout(resolve, AT_EXIT_MS).unref())]);
    },
  };
};
