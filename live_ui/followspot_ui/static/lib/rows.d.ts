// The server's rows, as pipeline/followspot/rows.py defines them. Times are Unix seconds.

export type Kind = typeof import("./marks.js").KINDS[number];
export type Status = "pending" | "ok" | "failed" | "error";
export type SessionState = "running" | "waiting" | "idle" | "silent" | "ended";
export type Verdict = "failing" | "unchecked" | "passing" | "none";
export type CheckKind = "test" | "build" | "lint" | "types" | "delivery";
export type BlindSpot = "unread_calls" | "no_exit_codes" | "unrecorded_commands";
export type Basis = "fragment" | "written" | "read" | "unseen" | "patch" | "reported";
export type Verb =
  | "ran"
  | "ran_background"
  | "read"
  | "wrote"
  | "edited"
  | "searched"
  | "executed"
  | `knowledge_${"proposing" | "saved" | "declined" | "viewed"}`
  | "searched_handbook"
  | "asked"
  | "opened"
  | "delegated"
  | "used_skill"
  | "proposed_plan"
  | "updated_todos"
  | `workflow_${"ran" | "repaired" | "saved" | "asked" | "other"}`
  | "proposed_automation"
  | "called";

export interface ActionRef {
  session_id: string;
  action_id: string;
}

export interface Check {
  kind: CheckKind;
  name: string;
  outcome: "passed" | "failed" | "unknown";
  hidden: boolean;
  hidden_by: string | null;
  evidence: string | null;
}

export interface CheckRun extends Check, ActionRef {
  command: string;
  time: number;
  turn: number;
  stale: boolean;
}

export interface Claim {
  kind: CheckKind;
  text: string;
  support: "backed" | "contradicted" | "stale" | "unsupported";
  action_id: string | null;
  session_id: string | null;
  turn: number;
}

export interface VerdictReport {
  verdict: Verdict | null;
  standing: CheckRun[];
  dismissed: CheckRun[];
  checks: CheckRun[];
  changed: (ActionRef & { path: string })[];
  claims: Claim[];
}

export interface Cost {
  usd: number | null;
  unpriced: string[];
}

export interface SessionRow {
  id: string;
  agent: string | null;
  title: string | null;
  cwd: string | null;
  parent_id: string | null;
  parent_call_id: string | null;
  labels: Record<string, string>;
  state: SessionState;
  counts: Record<"actions" | "pending" | "red" | "files" | "added" | "removed" | "turns" | "feed" | "standing", number>;
  model: string | null;
  prompt: string | null;
  started: number | null;
  updated: number | null;
  usage: { input: number; cached: number; output: number } | null;
  exit_codes: boolean;
  doing: Pick<ActionRow, "id" | "kind" | "verb" | "object" | "status" | "time"> | null;
  marks: string;
  last_red: { id: string; command: string | null; exit_code: number | null } | null;
  branch: string | null;
  repository: string | null;
  resume: string | null;
  cost: Cost | null;
  error: string | null;
  blind_spot: BlindSpot | null;
  verdict: Verdict | null;
  last_failure: CheckRun | null;
  contradicted: boolean;
}

export interface ActionRow {
  type: "action";
  id: string;
  position: number;
  tool: string;
  kind: Kind;
  verb: Verb;
  object: string | null;
  status: Status;
  exit_code: number | null;
  error: string | null;
  added: number;
  removed: number;
  turn: number;
  time: number;
  model?: string;
  finished?: number;
  waiting?: boolean;
  refused?: boolean;
  child_id?: string;
  checks?: Check[];
  hidden?: boolean;
  failure?: "standing" | "repeated" | "fixed" | "dismissed";
  fixed_by?: ActionRef;
  repeated_by?: ActionRef;
  risky?: string;
  gist?: string;
}

export interface MessageRow {
  type: "message";
  id: string;
  position: number;
  role: "user" | "assistant" | "system";
  text: string;
  turn: number;
  time: number;
  housekeeping?: boolean;
  reasoning?: boolean;
  failed?: boolean;
  clipped?: boolean;
}

export type FeedRow = ActionRow | MessageRow;

export interface TurnRow {
  id: number;
  position: number;
  started: number;
  ended: number | null;
  model: string | null;
  prompt: string | null;
  verdict?: Verdict | null;
  standing?: string[];
  claims?: Claim[];
  cost?: Cost | null;
}

export interface FileRow {
  path: string;
  state: "created" | "modified" | "read" | "deleted";
  edits: number;
  reads: number;
  added: number;
  removed: number;
  last_action: string;
  order: number;
}

export interface SessionFrame {
  type: string;
  /** In an update, only the fields that have changed. */
  session?: Partial<SessionRow> | null;
  /** The verdict's evidence may have changed. */
  has_ruled?: boolean;
  actions?: ActionRow[];
  messages?: MessageRow[];
  turns?: TurnRow[];
  files?: FileRow[];
  children?: SessionRow[];
}
