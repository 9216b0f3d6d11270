// The brief and the report. The link to the subagent is the frame's, since any tool may start one.
export { callAndResult as subtask } from "../parts.js";
