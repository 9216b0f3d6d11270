// The workflow's name and inputs, and its outcome.
export { callAndResult as workflow } from "../parts.js";
