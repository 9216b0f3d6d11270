// The query, and the passages that came back.
export { callAndResult as handbook } from "../parts.js";
